package diff

import (
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/rule"
)

var invalidCatalog = diag.Rule{ID: "invalid-catalog", Severity: diag.Error,
	Doc: "The new catalog has an error of `catalog validate`, so opm refuses it."}

// Invalid returns the errors among the findings of validating the new catalog, as findings of a comparison.
func Invalid(validation []diag.Finding) []diag.Finding {
	var found rule.Findings
	for _, f := range validation {
		if f.Severity != diag.Error {
			continue
		}
		f.Message = "the new catalog is not valid (" + f.Rule + "): " + f.Message
		f.Object = f.Rule + "/" + f.Object
		objects := f.Objects
		f.Objects = nil
		for _, object := range objects {
			f.Objects = append(f.Objects, f.Rule+"/"+object)
		}
		found.Report(invalidCatalog, f)
	}
	return found
}
