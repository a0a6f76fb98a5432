package payload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

const versionPlaceholder = "0.0.1-snapshot"

// versionNames are those whose version an image may declare.
var versionNames = []string{"crio", "kernel", "kubectl", "kubernetes", "kubernetes-tests", "machine-os"}

// build is what "oc adm release new" does to the text of one component's files.
// No replacement adds or removes a line.
type build struct {
	images []imageReplacement
	// versions has the release's own under "".
	versions map[string]string
}

type imageReplacement struct {
	pattern  *regexp.Regexp
	pullSpec string
}

// newBuild leaves a placeholder whose tag the release lacks: its image may come with the change.
func (p *Payload) newBuild(placeholders map[string]string) *build {
	b := &build{versions: map[string]string{}}
	maps.Copy(b.versions, p.versions)
	b.versions[""], _, _ = strings.Cut(p.Version, "+")
	for _, placeholder := range slices.Sorted(maps.Keys(placeholders)) {
		if pullSpec := p.images[placeholders[placeholder]]; pullSpec != "" {
			b.images = append(b.images, imageReplacement{placeholderPattern(placeholder), pullSpec})
		}
	}
	return b
}

func placeholderPattern(placeholder string) *regexp.Regexp {
	return regexp.MustCompile(regexp.QuoteMeta(placeholder) + `(?::\w[\w.-]*)?(?:@\w+:[0-9a-fA-F]+)?`)
}

// standsAlone reports whether the build takes text[from:to] for a pull spec of its own.
func standsAlone(text []byte, from, to int) bool {
	return !followsWord(text, from) && (to == len(text) || strings.IndexByte(" \t\r\n\f\"'", text[to]) >= 0)
}

func followsWord(text []byte, at int) bool {
	if at == 0 {
		return false
	}
	c := text[at-1]
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}

// edit replaces text[from:to].
type edit struct {
	from, to int
	with     string
}

// edited makes the edits; of two that overlap, the earlier and then the longer wins.
func edited(text []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	var out []byte
	done := 0
	for _, e := range edits {
		if e.from >= done {
			out = append(append(out, text[done:e.from]...), e.with...)
			done = e.to
		}
	}
	return append(out, text[done:]...)
}

func (b *build) replace(text []byte) []byte {
	var edits []edit
	for _, image := range b.images {
		for _, at := range image.pattern.FindAllIndex(text, -1) {
			if standsAlone(text, at[0], at[1]) {
				edits = append(edits, edit{at[0], at[1], image.pullSpec})
			}
		}
	}
	text = edited(text, edits)
	edits = nil
	for _, use := range versionUses(text) {
		if version := b.versions[use.name]; version != "" {
			edits = append(edits, edit{use.from, use.to, version})
		}
	}
	return edited(text, edits)
}

// versionUse is a version placeholder. Its name is empty for the release's version.
type versionUse struct {
	from, to int
	name     string
}

var versionForm = regexp.MustCompile(regexp.QuoteMeta(versionPlaceholder) + `[a-z0-9-]*`)

func versionUses(text []byte) []versionUse {
	var uses []versionUse
	for _, at := range versionForm.FindAllIndex(text, -1) {
		name, named := strings.CutPrefix(string(text[at[0]+len(versionPlaceholder):at[1]]), "-")
		if !followsWord(text, at[0]) && named == (name != "") {
			uses = append(uses, versionUse{at[0], at[1], name})
		}
	}
	return uses
}

func refused(pos diag.Pos, reason, fix string) problem {
	pos.Line = max(pos.Line, 1)
	return problem{Finding: diag.Finding{
		Rule: "release-build", Severity: diag.Error, Pos: pos, Object: path.Base(pos.File),
		Message: "the release build fails: " + reason, Remedy: fix,
	}}
}

// buildProblems returns what a release build refuses in a component's file.
func (p *Payload) buildProblems(file string, text []byte) []problem {
	var problems []problem
	if firstDocumentEmpty(text) {
		problems = append(problems, refused(diag.Pos{File: file}, "the file's first document is empty",
			"start the file with an object, or delete the file"))
	}
	for _, use := range versionUses(text) {
		if use.name != "" && p.versions[use.name] == "" && !slices.Contains(versionNames, use.name) {
			problems = append(problems, refused(diag.Pos{File: file, Line: 1 + bytes.Count(text[:use.from], []byte("\n"))},
				fmt.Sprintf("%s asks for the version of %q, which no image can declare", text[use.from:use.to], use.name),
				fmt.Sprintf("write %s_%s for the release's version and a suffix, or name one of %s",
					versionPlaceholder, use.name, strings.Join(versionNames, ", "))))
		}
	}
	return problems
}

func firstDocumentEmpty(text []byte) bool {
	started := false
	for line := range bytes.Lines(text) {
		rest, marker := bytes.CutPrefix(line, []byte("---"))
		if marker && started {
			return true
		}
		started = started || marker
		if rest = bytes.TrimSpace(rest); len(rest) > 0 && rest[0] != '#' && rest[0] != '%' {
			return false
		}
	}
	return true
}

// readPlaceholders gives the tag of each placeholder in a component's image-references.
func readPlaceholders(fsys fs.FS, dir string) (map[string]string, []problem) {
	if !exists(fsys, imagesFile) {
		return nil, nil
	}
	tags, err := placeholdersIn(fsys)
	if err == nil {
		return tags, nil
	}
	pos := diag.Pos{File: path.Join(dir, imagesFile)}
	if positioned, ok := errors.AsType[*diag.PosError](err); ok {
		pos.Line, err = positioned.Pos.Line, positioned.Err
	}
	return nil, []problem{refused(pos, err.Error(), "make it an image.openshift.io/v1 ImageStream in which each tag has its own from.name")}
}

func placeholdersIn(fsys fs.FS) (map[string]string, error) {
	stream, err := document.ReadFile(fsys, imagesFile)
	if err != nil {
		return nil, err
	}
	if len(stream.Documents) == 0 {
		return nil, errors.New("the file is empty")
	}
	doc := stream.Documents[0]
	data, err := doc.JSON()
	if err != nil {
		return nil, err
	}
	var images struct {
		APIVersion, Kind string
		Spec             struct {
			Tags []struct {
				Name string
				From struct{ Kind, Name string }
			}
		}
	}
	if err := document.Unmarshal(data, &images, doc.Locate, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, err
	}
	if images.APIVersion != "image.openshift.io/v1" || images.Kind != "ImageStream" {
		return nil, diag.Errorf(doc.Locate("kind"), "the file has kind %q and apiVersion %q", images.Kind, images.APIVersion)
	}
	tags := map[string]string{}
	for i, tag := range images.Spec.Tags {
		switch other := tags[tag.From.Name]; {
		case tag.From.Kind != "DockerImage":
		case tag.Name == "":
			return nil, diag.Errorf(doc.Locate("spec", "tags", fmt.Sprint(i)), "the tag for %q has no name", tag.From.Name)
		case tag.From.Name == "":
			return nil, diag.Errorf(doc.Locate("spec", "tags", fmt.Sprint(i)), "the tag %q has an empty placeholder", tag.Name)
		case other != "" && other != tag.Name:
			return nil, diag.Errorf(doc.Locate("spec", "tags", fmt.Sprint(i)), "the tags %q and %q have the same placeholder", other, tag.Name)
		default:
			tags[tag.From.Name] = tag.Name
		}
	}
	return tags, nil
}
