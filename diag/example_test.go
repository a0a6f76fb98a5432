package diag_test

import (
	"fmt"

	"github.com/purser/purser/diag"
)

func ExampleSort() {
	findings := []diag.Finding{
		{Severity: diag.Warning, Pos: diag.Pos{File: "a.yaml", Line: 10}, Message: "later"},
		{Severity: diag.Error, Pos: diag.Pos{File: "a.yaml", Line: 9}, Message: "earlier"},
	}
	diag.Sort(findings)
	for _, f := range findings {
		fmt.Printf("%s: %s: %s\n", f.Pos, f.Severity, f.Message)
	}
	// Output:
	// a.yaml:9: error: earlier
	// a.yaml:10: warning: later
}

func ExampleWitness_Flags() {
	w := diag.Witness{Profile: "ibm-cloud-managed", FeatureSet: "CustomNoUpgrade", FeatureGates: map[string]bool{"Widgets": true}}
	fmt.Println(w.Flags())
	// Output: [--profile ibm-cloud-managed --feature-set CustomNoUpgrade --feature-gate Widgets=true]
}
