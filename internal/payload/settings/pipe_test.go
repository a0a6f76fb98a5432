//go:build unix

package settings

import (
	"fmt"
	"os"
	"testing"
)

func TestAPipeServesEveryMerge(t *testing.T) {
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	fmt.Fprint(in, `{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}}`)
	in.Close()
	sources := Sources{ClusterVersion: fmt.Sprintf("/dev/fd/%d", out.Fd()), Pipes: Pipes{}}
	for pass := range 2 {
		merged, err := sources.Merge("4.21.0")
		if err != nil || merged.ClusterVersion.ID.Name != "version" {
			t.Fatalf("merge %d: %+v, %v", pass, merged, err)
		}
	}
}
