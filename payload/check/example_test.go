package check_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/purser/purser/payload"
	"github.com/purser/purser/payload/check"
)

const namespace = `apiVersion: v1
kind: Namespace
metadata:
  name: demo
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
`

func Example() {
	// Use os.DirFS for a directory.
	p, err := payload.Load(fstest.MapFS{
		"0000_10_a_namespace.yaml": {Data: []byte(namespace)},
		"0000_20_b_namespace.yaml": {Data: []byte(namespace)},
	}, payload.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := check.Check(p, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Findings {
		fmt.Println(f.Pos, f.Severity, f.Rule, f.Object)
	}
	// Output: 0000_20_b_namespace.yaml:1 warning duplicate-object Namespace demo
}

func ExampleReview() {
	release := fstest.MapFS{"0000_50_demo_namespace.yaml": {Data: []byte(namespace)}}
	p, err := payload.Load(release, payload.Options{
		Component: "demo",
		Base:      fstest.MapFS{"namespace.yaml": {Data: []byte(namespace)}},
		Overlay:   fstest.MapFS{}, // the pull request deletes the file
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := check.Review(p, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Summary.Components[0].Removed)
	// Output: [Namespace demo]
}
