package payload

import (
	"strings"
	"testing"
)

func TestMisspeltInstallConfigKeys(t *testing.T) {
	for text, want := range map[string]string{
		"capabilites: {}\n": `did you mean "capabilities"`,
		"capabilities:\n  baselineCapabilitiesSet: None\n":           `did you mean "baselineCapabilitySet"`,
		"fips: true\nCapabilities:\n  baselinecapabilityset: None\n": "",
	} {
		err := new(Target).UseInstallConfig("c.yaml", strings.NewReader(text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
