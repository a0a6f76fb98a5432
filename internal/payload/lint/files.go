package lint

import (
	"fmt"
	"regexp"

	"github.com/purser/purser/diag"
)

// The loader finds the problems of these rules.
var (
	templateRule = checker[*pass]{Rule: diag.Rule{ID: "template", Severity: diag.Error,
		Doc: "A template in `manifests/` does not parse or run. Up to 4.21 the CVO refuses the whole payload; later " +
			"ones skip the file and only log it. `.Images` exists from 4.23."}}
	parseRule = checker[*pass]{Rule: diag.Rule{ID: "parse", Severity: diag.Error,
		Doc: "A file fails the CVO's load, and so the whole payload. That includes files that purser reads but the CVO " +
			"would refuse or read only in part, such as UTF-16 text or a `List`."}}
	releaseBuild = checker[*pass]{Rule: diag.Rule{ID: "release-build", Severity: diag.Error,
		Doc: "A component's directory would fail `oc adm release new`. A file's first document is empty, a version " +
			"placeholder has an unknown name, or `image-references` is not an ImageStream with one placeholder for each tag. " +
			"A tag that is a near miss of one in the release is a warning."}}
	unreplacedImage = checker[*pass]{Rule: diag.Rule{ID: "unreplaced-image", Severity: diag.Warning,
		Doc: "The release build would leave a pull spec in a component's directory as it is, so the image is not part of " +
			"the release and is not mirrored with it. The pull spec matches no placeholder in `image-references`, a comma or " +
			"another character follows it, or that file is missing. CRDs, comments and the console's texts are not searched."}}
	layoutRule = checker[*pass]{Rule: diag.Rule{ID: "layout", Severity: diag.Warning,
		Doc: "A payload lacks a directory or file that the CVO needs. They are `manifests/`, `release-manifests/`, " +
			"`release-metadata` and `image-references`."}}
)

var fileName = checker[*pass]{
	diag.Rule{ID: "file-name", Severity: diag.Warning,
		Doc: "A file's name gives no run level, or hides the file. A name must be `0000_LEVEL_COMPONENT_...` and end in " +
			"`.yaml`, `.yml` or `.json`, in lower case. In a component's directory, a name that does not start with `0000_` " +
			"is fine, as the release build adds the prefix. A name that still sorts at its level is only a note."},
	func(p *pass) {
		for _, m := range p.Manifests {
			if m.Level == "" {
				p.reportOn(m, diag.Finding{
					Severity: misnamed(m.File),
					Pos:      diag.Pos{File: m.Pos.File, Line: 1},
					Object:   m.File,
					Message:  fmt.Sprintf("%s gives no run level and component, so the CVO runs it as a step of its own that all later files wait for", m.File),
					Remedy:   "name it 0000_LEVEL_COMPONENT_NAME.yaml, with only letters, digits and hyphens in the component",
				})
			}
		}
	},
}

var startsWithLevel = regexp.MustCompile(`^\d{4}_\d\d_`)

// misnamed is the severity of a name that does not fit the CVO's pattern.
func misnamed(name string) diag.Severity {
	if startsWithLevel.MatchString(name) {
		return diag.Note
	}
	return diag.Warning
}
