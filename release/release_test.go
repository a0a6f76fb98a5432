package release_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/release"
)

func TestParse(t *testing.T) {
	for text, problem := range map[string]string{
		"":                      "",
		"0":                     "",
		"0a.-.RC1":              "",
		"12345.12345.12345.12":  "",
		"18446744073709551615":  "",
		"12345.12345.12345.123": "longer than 20",
		"18446744073709551616":  "64 bits",
		"2025.01.24":            `leading zero in "01"`,
		"1..2":                  "empty identifier",
		"1.":                    "empty identifier",
		"a_b":                   "contains '_'",
		"+1":                    "contains '+'",
		"é":                     "contains 'é'",
	} {
		r, err := release.Parse(text)
		if problem == "" && (err != nil || r.String() != text) || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("Parse(%q) = %q, %v; want the problem %q", text, r, err, problem)
		}
	}
}

func TestNext(t *testing.T) {
	for text, want := range map[string]string{"": "1", "0": "1", "9": "10", "2025.1.24": "2025.1.25", "rc1": "rc1.1", "1.el9": "1.el9.1", "-1": "-1.1", "18446744073709551615": "", "abcdefghijklmnopqrs": ""} {
		r, _ := release.Parse(text)
		if got, err := r.Next(); got.String() != want || (err != nil) != (want == "") {
			t.Errorf("after %q comes %q, %v; want %q", text, got, err, want)
		}
	}
}

func parse(version, field string) (release.Version, error) {
	v, err := release.ParseVersion(version)
	if err != nil || field == "" {
		return v, err
	}
	r, err := release.Parse(field)
	return v.WithRelease(r), err
}

func TestSortIgnoresInputOrder(t *testing.T) {
	want := []string{"1.0.0-1", "1.0.0", "1.0.0+01", "1.0.0+0", "1.0.0+0.1690000000.p", "1.0.0+2", "1.0.0+2.0", "1.0.0+10", "1.0.0+Z", "1.0.0+rc10", "1.0.0+rc2", "1.0.1-rc.1"}
	r := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		got := slices.Clone(want)
		r.Shuffle(len(got), func(i, j int) { got[i], got[j] = got[j], got[i] })
		release.Sort(got, func(s string) (release.Version, string) {
			v, _ := release.ParseVersion(s)
			return v, s
		})
		if !slices.Equal(got, want) {
			t.Fatalf("got %v", got)
		}
	}
}

func TestEmptyReleaseOverridesBuildMetadata(t *testing.T) {
	rebuild, _ := release.ParseVersion("1.0.0+5")
	if got := rebuild.WithRelease(release.Release{}); got.Compare(rebuild.Base()) != 0 || got.String() != "1.0.0" {
		t.Errorf("got %s", got)
	}
}

func TestOrderIsThatOfOLMv1(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "catalogs/ordering.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	column := slices.Index(strings.Split(lines[0], "\t"), "olmv1_gate_on")
	for _, line := range lines[1:] {
		row := strings.Split(line, "\t")
		a, aErr := parse(row[0], row[1])
		b, bErr := parse(row[3], row[4])
		got := "error"
		if aErr == nil && bErr == nil {
			got = []string{"<", "=", ">"}[a.Compare(b)+1]
		}
		if got != row[column] {
			t.Errorf("%q: got %s", line, got)
		}
	}
}

// FuzzRelease holds the grammar and the order against semver's pre-releases,
// which OLM builds releases from.
func FuzzRelease(f *testing.F) {
	for _, seed := range [][2]string{{"1", "1.0"}, {"0.1718225063.p", "rc-1"}, {"01", "a..b"}, {"18446744073709551615", "18446744073709551616"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, x, y string) {
		var ours []release.Release
		var theirs []semver.Version
		for _, text := range []string{x, y} {
			r, err := release.Parse(text)
			pre, preErr := semver.Parse("1.0.0-" + text)
			if valid := preErr == nil && len(text) <= 20 && len(pre.Build) == 0; text != "" && valid != (err == nil) {
				t.Fatalf("Parse(%q): %v, but as a pre-release: %v", text, err, preErr)
			}
			if r.IsZero() {
				return
			}
			if next, err := r.Next(); err == nil && next.Compare(r) <= 0 {
				t.Fatalf("%s does not follow %s", next, r)
			}
			ours, theirs = append(ours, r), append(theirs, pre)
		}
		if got, want := ours[0].Compare(ours[1]), theirs[0].Compare(theirs[1]); got != want {
			t.Fatalf("%q against %q: got %d, want %d", x, y, got, want)
		}
	})
}
