package suggest

import "testing"

func TestSlip(t *testing.T) {
	known := []string{"kiln-operator", "rhel-9", "awsclusters", "web", "metrics-tls"}
	for name, want := range map[string]string{
		"kiln-opertor": "kiln-operator", "kiln-operators": "kiln-operator", "kiln-oeprator": "kiln-operator",
		"Kiln_Operator": "kiln-operator", "metricstls": "metrics-tls", "metrics-tlz": "metrics-tls",
		"kiln-operator": "", "rhel-8": "", "rhel-10": "", "eksclusters": "", "wed": "", "kiln": "",
	} {
		if got, found := Slip(name, known); got != want || found != (want != "") {
			t.Errorf("Slip(%q) = %q, %t; want %q", name, got, found, want)
		}
	}
}
