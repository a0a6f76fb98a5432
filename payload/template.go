package payload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/text/boundedtemplate"
)

// placeholderImage stands for the release image when the target names none.
const placeholderImage = "release-image.invalid/placeholder:unset"

var errTemplateTooLarge = fmt.Errorf("the template is larger than the limit of %d MiB", document.MaxSize>>20)

// NeedsReleaseImage reports that the manifest refers to the release image but
// was rendered without one, so that it must not be written anywhere.
func (m *Manifest) NeedsReleaseImage() bool {
	return !m.empty() && m.Own && bytes.Contains(m.JSON(), []byte(placeholderImage))
}

// templateData is what the CVO offers to the files of manifests/.
type templateData struct {
	ReleaseImage   string
	ClusterProfile string
	Images         map[string]string

	cvo cvo.Version
}

// olderTemplateData is what a CVO offers that has no .Images.
type olderTemplateData struct {
	ReleaseImage   string
	ClusterProfile string
}

func (d templateData) fields() any {
	if d.cvo.HasImagesField() {
		return d
	}
	return olderTemplateData{d.ReleaseImage, d.ClusterProfile}
}

func (p *Payload) templateData(t Target) templateData {
	return templateData{
		ReleaseImage:   cmp.Or(t.ReleaseImage, placeholderImage),
		ClusterProfile: cmp.Or(t.Profile, DefaultProfile),
		Images:         p.images,
		cvo:            p.cvo,
	}
}

type fileTemplate struct {
	parsed *boundedtemplate.Template
	err    error
	utf16  bool
	secret bool // the file has a Secret, which the text of an error may quote
}

// secretKind works on text, as a template that fails cannot be read as YAML.
var secretKind = regexp.MustCompile(`\bkind["']?\s*:\s*(?:(?:#.*|[!&|>]\S*)\s+)*["']?Secret(?:List)?\b`)

func newTemplate(path string, raw []byte) *fileTemplate {
	t := &fileTemplate{utf16: raw[0] >= 0xfe}
	if t.utf16 {
		raw = document.UTF8(raw)
	}
	t.secret = secretKind.Match(raw)
	t.parsed, t.err = boundedtemplate.Parse(path, string(raw), document.MaxSize)
	return t
}

func (f *file) render(data templateData, budget *document.Budget) ([]*Manifest, []problem) {
	var text []byte
	err := f.template.err
	if err == nil {
		text, err = f.template.parsed.Execute(data.fields())
	}
	if err != nil {
		return nil, []problem{f.templateProblem(err, data.cvo)}
	}
	manifests, problems := f.parse(budget.Count(bytes.NewReader(text)))
	if f.template.utf16 {
		problems = append(problems, misread(&diag.PosError{
			Pos: diag.Pos{File: f.path, Line: 1},
			Err: errors.New("because of the UTF-16 encoding, the template would not be rendered"),
		}))
	}
	return manifests, problems
}

// templateProblem takes the line out of "template: NAME:LINE[:COLUMN]: text".
func (f *file) templateProblem(err error, version cvo.Version) problem {
	pos, text := diag.Pos{File: f.path, Line: 1}, err.Error()
	if rest, ok := strings.CutPrefix(text, "template: "+f.path+":"); ok {
		location, after, _ := strings.Cut(rest, ": ")
		digits, _, _ := strings.Cut(location, ":")
		if line, err := strconv.Atoi(digits); err == nil {
			pos.Line, text = line, strings.TrimPrefix(after, fmt.Sprintf("executing %q ", f.path))
		}
	}
	text, _, _ = strings.Cut(text, " in type payload.")
	if f.template.secret {
		text = "the details are not shown, because the file has a Secret"
	}
	effect, fields := "the CVO skips the whole file with only a log line", ".ReleaseImage, .ClusterProfile and .Images"
	if !version.SkipsFailingTemplates() {
		effect = fmt.Sprintf("the CVO of %s refuses the whole payload", version)
	}
	if !version.HasImagesField() {
		fields = ".ReleaseImage and .ClusterProfile (.Images is new in 4.23)"
	}
	found := problem{fatal: !version.SkipsFailingTemplates(), Finding: diag.Finding{
		Rule: "template", Severity: diag.Error, Pos: pos,
		Message: fmt.Sprintf("the template fails, so %s: %s", effect, text),
		Remedy:  "use only " + fields + `, and write literal braces as {{ "{{" }}`,
	}}
	if limit, ok := errors.AsType[boundedtemplate.LimitError](err); ok {
		// The CVO has no limit, so it would not skip the file but hang.
		found.fatal, found.endless = true, true
		found.Message, found.Remedy = limit.Error(), "remove the loop or recursion that does not end"
	}
	return found
}
