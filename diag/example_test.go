package diag_test

import (
	"fmt"

	"github.com/purser/purser/diag"
)

func ExampleSort() {
	findings := []diag.Finding{
		{Rule: "style", Severity: diag.Warning, Pos: diag.Pos{File: "a.yaml", Line: 10}, Message: "later"},
		{Rule: "parse", Severity: diag.Error, Pos: diag.Pos{File: "a.yaml", Line: 9}, Message: "earlier"},
	}
	diag.Sort(findings)
	for _, f := range findings {
		fmt.Println(f)
	}
	// Output:
	// a.yaml:9: error: earlier [parse]
	// a.yaml:10: warning: later [style]
}

func ExampleWitness_Flags() {
	w := diag.Witness{Profile: "ibm-cloud-managed", FeatureSet: "CustomNoUpgrade", FeatureGates: map[string]bool{"Widgets": true}}
	fmt.Println(w.Flags())
	// Output: [--profile ibm-cloud-managed --feature-set CustomNoUpgrade --feature-gate Widgets=true]
}
