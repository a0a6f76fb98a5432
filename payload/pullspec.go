package payload

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
)

// imageReferences is a component's image-references, for finding the pull specs that it does not cover.
type imageReferences struct {
	path               string
	missing, malformed bool
	// tags has the tag of each placeholder.
	tags     map[string]string
	patterns []*regexp.Regexp
	// released has the pull specs of the release under an overlay. If the file is missing, the overlay may
	// be only a part of the component, and shipped has the text of the files that it replaces.
	released map[string]bool
	shipped  []byte
}

// readImageReferences reads the image-references in fsys, whose name in positions is dir, for a component's files.
func (p *Payload) readImageReferences(fsys fs.FS, dir string, files []located) *imageReferences {
	tags, problems := readPlaceholders(fsys, dir)
	r := &imageReferences{
		path: path.Join(dir, imagesFile), missing: !exists(fsys, imagesFile), malformed: problems != nil,
		tags: tags, released: map[string]bool{},
	}
	for _, spec := range p.images {
		r.released[spec] = true
	}
	known := slices.Sorted(maps.Keys(p.images))
	for _, placeholder := range slices.Sorted(maps.Keys(tags)) {
		r.patterns = append(r.patterns, placeholderPattern(placeholder))
		tag := tags[placeholder]
		if meant, found := suggest.Slip(tag, known); found {
			problems = append(problems, problem{advice: true, Finding: diag.Finding{
				Rule: "release-build", Severity: diag.Warning, Pos: diag.Pos{File: r.path, Line: 1}, Object: imagesFile + " " + tag,
				Message: fmt.Sprintf("the release has no image %q, so its build fails unless the change adds one; did you mean %q?", tag, meant),
				Remedy:  "correct the tag, or add the image to the release first",
			}})
		}
	}
	p.problems = append(p.problems, problems...)
	for _, f := range files {
		f.references = r
	}
	return r
}

// pullSpec is the name of an image in a component's file.
type pullSpec struct {
	text string
	line int
	// glued reports a placeholder that the text around it keeps from being replaced.
	glued bool
}

var (
	// nameForm matches a word that could be a pull spec.
	nameForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.:/@-]+`) })
	// imageField matches the start of a line up to the value of a field that is named image.
	imageField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s{,])"?image"?:\s*["']?$`) })
	// pullSpecForm has the registry, if any, and the tag or digest, if any.
	pullSpecForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:((?:[a-z0-9-]+\.)+[a-z]+(?::\d+)?)/)?[a-z0-9][a-z0-9._-]*(?:/[a-z0-9][a-z0-9._-]*)*` +
			`((?::\w[\w.-]*)?(?:@sha\d+:[0-9a-f]+)?)$`)
	})
)

// uncovered returns the pull specs in the text of a file that a release build would leave as they are.
func (r *imageReferences) uncovered(text []byte, manifests []*Manifest) []pullSpec {
	if r.malformed || !slices.ContainsFunc(manifests, mayNameImages) {
		return nil
	}
	var found []pullSpec
	var previous, line []byte
	number := 0
	for next := range bytes.Lines(text) {
		previous, line = line, withoutComment(next)
		number++
		after := sort.Search(len(manifests), func(i int) bool { return manifests[i].Pos.Line > number })
		if after == 0 || !mayNameImages(manifests[after-1]) {
			continue
		}
		for _, at := range nameForm().FindAllIndex(line, -1) {
			if rest, ok := bytes.CutPrefix(line[at[0]:at[1]], []byte("docker://")); ok {
				at[0] = at[1] - len(rest)
			}
			if spec, ok := r.judge(previous, line, at[0], at[1], manifests[after-1]); ok {
				spec.line = number
				found = append(found, spec)
			}
		}
	}
	return found
}

// mayNameImages is false for the kinds whose pull specs are examples in prose, or the scopes of a policy.
// HyperShift has its own way to fill in the files that only it reads.
func mayNameImages(m *Manifest) bool {
	if m.Annotations == nil && strings.Contains(m.File, "hypershift") {
		return false
	}
	return !m.Deletes() && !ids.IsCRD(m.ID) && !strings.HasSuffix(m.ID.Kind, "ImagePolicy") &&
		(m.ID.Group != "console.openshift.io" || m.ID.Kind == "ConsolePlugin") && m.ID.Kind != "PrometheusRule"
}

func withoutComment(line []byte) []byte {
	if bytes.HasPrefix(line, []byte("#")) {
		return nil
	}
	line, _, _ = bytes.Cut(line, []byte(" #"))
	return line
}

// judge reports whether line[from:to], in m, is a pull spec that stays. The previous line may say what it is for.
func (r *imageReferences) judge(previous, line []byte, from, to int, m *Manifest) (pullSpec, bool) {
	spec := pullSpec{text: string(line[from:to])}
	parts := pullSpecForm().FindStringSubmatch(spec.text)
	if parts == nil {
		return spec, false
	}
	for _, pattern := range r.patterns {
		if at := pattern.FindStringIndex(spec.text); at != nil && at[1] == len(spec.text) && !followsWord(line, from+at[0]) {
			spec.glued = true
			return spec, !standsAlone(line, from+at[0], to) && strings.Contains(spec.text, "/")
		}
	}
	if r.released[spec.text] || strings.HasPrefix(spec.text, "quay.io/openshift-release-dev/") && strings.Contains(spec.text, "@") {
		return spec, false // the file comes from a release that is already built
	}
	registry, versioned := parts[1], parts[2] != ""
	runs := m.ID.Group == "apps" || m.ID.Group == "batch" || m.ID.Kind == "Pod"
	mentioned := func(text []byte) bool {
		return bytes.Contains(bytes.ToLower(text[max(len(text)-80, 0):]), []byte("image"))
	}
	// In data, a name without an organization is often a marker that the operator itself replaces.
	whole := runs || m.ID.Kind == "ImageStream" || strings.Count(spec.text, "/") > 1
	isImage := registry != "" && versioned && whole && !isAPIDomain(registry) ||
		registry == "" && versioned && strings.Contains(spec.text, "/") && runs && (mentioned(line[:from]) || mentioned(previous)) ||
		registry != "" && isRegistry(registry) && (versioned || strings.Count(spec.text, "/") > 1) ||
		r.isBesidePlaceholder(spec.text) && (versioned || registry != "") ||
		runs && imageField().Match(line[max(from-32, 0):from])
	return spec, isImage && !bytes.Contains(r.shipped, []byte(spec.text))
}

// isAPIDomain reports the prefix of a label or a taint, which looks like a pull spec with its value: a.kubernetes.io/b:NoSchedule.
func isAPIDomain(host string) bool {
	return slices.ContainsFunc([]string{".kubernetes.io", ".k8s.io", ".x-k8s.io", ".openshift.io"}, func(domain string) bool {
		return strings.HasSuffix("."+host, domain)
	})
}

func isRegistry(host string) bool {
	return strings.HasPrefix(host, "registry.") || strings.HasSuffix(host, "gcr.io") ||
		slices.Contains([]string{"quay.io", "docker.io", "ghcr.io"}, host)
}

// isBesidePlaceholder reports a name in the same registry and organization as a placeholder.
func (r *imageReferences) isBesidePlaceholder(name string) bool {
	for placeholder := range r.tags {
		if dir, _ := path.Split(placeholder); dir != "" && strings.HasPrefix(name, dir) {
			return true
		}
	}
	return false
}

const leftAsItIs = "so the release build leaves %s unreplaced, and clusters pull from outside the release"

// unreplacedImages gives one problem for each pull spec in a file, or one for them all if image-references is missing.
func unreplacedImages(files []*file) []problem {
	var problems []problem
	for _, f := range files {
		first := map[string]int{}
		for _, spec := range f.pullSpecs {
			pos := diag.Pos{File: f.path, Line: spec.line}
			if at, seen := first[spec.text]; seen {
				problems[at].Related = append(problems[at].Related, pos)
				continue
			}
			first[spec.text] = len(problems)
			problems = append(problems, f.references.problem(spec, pos))
		}
	}
	at := slices.IndexFunc(files, func(f *file) bool { return len(f.pullSpecs) > 0 })
	if at < 0 || !files[at].references.missing {
		return problems
	}
	merged := problems[0]
	for i, other := range problems {
		if !slices.Contains(merged.Objects, other.Object) {
			merged.Objects = append(merged.Objects, other.Object)
		}
		if i > 0 {
			merged.Related = append(append(merged.Related, other.Pos), other.Related...)
		}
	}
	merged.Message = fmt.Sprintf("the directory has no %s, "+leftAsItIs, imagesFile, phrase.Few(merged.Objects, 3))
	merged.Remedy = "add " + files[at].references.path + ", an ImageStream with a tag for each image whose from.name is its pull spec"
	if len(merged.Objects) == 1 {
		merged.Objects = nil
	}
	return []problem{merged}
}

func (r *imageReferences) problem(spec pullSpec, pos diag.Pos) problem {
	f := diag.Finding{Rule: "unreplaced-image", Severity: diag.Warning, Pos: pos, Object: spec.text}
	if spec.glued {
		f.Message = fmt.Sprintf("the placeholder %s is not followed by white space or a quote, "+leftAsItIs, spec.text, "it")
		f.Remedy = "give it a value or an argument of its own"
	} else {
		f.Message = fmt.Sprintf("%s matches no tag in %s, "+leftAsItIs+"%s", spec.text, imagesFile, "it", r.hint(spec.text))
		f.Remedy = "write the from.name of a tag in " + r.path + ", or add a tag with from.kind: DockerImage for it"
	}
	return problem{Finding: f, advice: true}
}

// hint names a placeholder that differs from spec by a typo, or in its registry, its tag or the end of its name.
func (r *imageReferences) hint(spec string) string {
	image := func(spec string) string {
		name, _, _ := strings.Cut(path.Base(spec), ":")
		return name
	}
	var near []string
	for placeholder := range r.tags {
		if suggest.IsTypo(spec, []string{placeholder}) || strings.HasPrefix(image(placeholder)+"-", image(spec)+"-") {
			near = append(near, placeholder)
		}
	}
	if len(near) != 1 { // one repository may hold all the images, under a tag each
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", near[0])
}
