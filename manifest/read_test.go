package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/purser/purser/manifest"
)

func ExampleRead() {
	file, err := manifest.Read("dns.yaml", strings.NewReader(`# The operator.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dns-operator
  namespace: openshift-dns
`))
	if err != nil {
		panic(err)
	}
	m := file.Manifests[0]
	fmt.Println(m.Pos, m.ID)
	fmt.Println(m.Locate("metadata", "namespace"))
	// Output:
	// dns.yaml:2 Deployment.apps openshift-dns/dns-operator
	// dns.yaml:6
}

func TestListIsExpandedAndNoted(t *testing.T) {
	file, err := manifest.Read("f", strings.NewReader("kind: List\nitems:\n- kind: A\n  metadata: {name: a}\n- kind: B\n  metadata: {name: b}\n"))
	if err != nil || len(file.Manifests) != 2 || len(file.Untidy) != 1 {
		t.Fatalf("got %+v, %v", file, err)
	}
	if b := file.Manifests[1]; b.ID.Name != "b" || b.Pos.Line != 5 || b.Locate("metadata").Line != 6 {
		t.Errorf("got %v at %v, metadata at %v", b.ID, b.Pos, b.Locate("metadata"))
	}
}

func TestEveryBadDocumentIsReported(t *testing.T) {
	file, err := manifest.Read("f", strings.NewReader("a: 1\n---\nkind: A\n---\n- 1\n---\nkind: A\nmetadata: {name: 7}\n---\nkind: A\nmetadata: {name: good}\n"))
	const want = "f:1: the document has no kind\nf:3: the A has no metadata.name\nf:5: the document is a list but must be a map\n" +
		"f:8: metadata.name is a number but must be a string; put it in quotes"
	if err == nil || err.Error() != want || len(file.Manifests) != 1 {
		t.Errorf("got %d manifests and:\n%v", len(file.Manifests), err)
	}
}

func TestAnnotationsAsKubernetesSeesThem(t *testing.T) {
	for annotations, want := range map[string]string{
		`{a: "true", b: null}`:   "map[a:true b:] []",
		`{a: x, c: 1, b: false}`: "map[] [b c]",
	} {
		file, err := manifest.Read("f", strings.NewReader("kind: A\nmetadata: {name: a, annotations: "+annotations+"}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(file.Manifests[0].Annotations, file.Manifests[0].Unquoted); got != want {
			t.Errorf("%s: got %s, want %s", annotations, got, want)
		}
	}
}
