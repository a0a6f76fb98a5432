package v1_test

import (
	"encoding/json"
	"fmt"

	olmv1 "github.com/purser/purser/api/v1"
)

// An empty release pins the original, and is not the same as no release.
func ExampleCatalogFilter() {
	for _, release := range []*string{nil, new(""), new("2")} {
		text, _ := json.Marshal(olmv1.CatalogFilter{PackageName: "demo", Version: "1.2.3", Release: release})
		fmt.Println(string(text))
	}
	// Output:
	// {"packageName":"demo","version":"1.2.3"}
	// {"packageName":"demo","version":"1.2.3","release":""}
	// {"packageName":"demo","version":"1.2.3","release":"2"}
}
