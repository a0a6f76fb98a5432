package openshift

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/blang/semver/v4"
)

// MaxProperty is the bundle property that holds the newest version on which the operator may run.
const MaxProperty = "olm.maxOpenShiftVersion"

// Max is what a bundle's [MaxProperty] says. The zero value sets no limit.
type Max struct {
	Set     bool
	Version Version // as OLMv0 reads it; meaningless with Invalid
	// Invalid says why OLMv0 cannot read the property, and InvalidForOLMv1 why the stricter OLMv1 cannot.
	Invalid, InvalidForOLMv1 error
}

var majorMinor = regexp.MustCompile(`^(0|[1-9]\d*)\.(0|[1-9]\d*)$`)

// MaxVersion reads the limit from a bundle's properties, given as a type and a JSON value each.
func MaxVersion(properties iter.Seq2[string, []byte]) Max {
	var limit Max
	for propertyType, value := range properties {
		switch {
		case propertyType != MaxProperty:
		case limit.Set:
			err := errors.New(MaxProperty + " is set more than once")
			return Max{Set: true, Invalid: err, InvalidForOLMv1: err}
		default:
			limit = parseMax(strings.Trim(string(value), `"`))
		}
	}
	return limit
}

func parseMax(text string) Max {
	limit := Max{Set: true}
	if !majorMinor.MatchString(text) {
		limit.InvalidForOLMv1 = fmt.Errorf("%s %q is not of the form X.Y", MaxProperty, text)
	}
	v, err := semver.ParseTolerant(text)
	if err != nil || v.Patch != 0 || len(v.Pre) > 0 {
		limit.Invalid = fmt.Errorf("%s %q is not of the form X.Y", MaxProperty, text)
		limit.InvalidForOLMv1 = limit.Invalid
		return limit
	}
	limit.Version = Version{v.Major, v.Minor}
	return limit
}

// Blocks reports whether OLMv0 keeps a cluster at current from its next minor update. A value that
// cannot be read blocks every such update; under OLMv1, so does one with InvalidForOLMv1.
func (m Max) Blocks(current Version) bool {
	return m.Set && (m.Invalid != nil || m.Version.Compare(current) <= 0)
}

var endsInZero = regexp.MustCompile(`^\d+\.\d*0$`)

// CheckUnquoted returns an error if a value of [MaxProperty], written as it is in a file, is a number that YAML changes.
func CheckUnquoted(written string) error {
	if !endsInZero.MatchString(written) {
		return nil
	}
	read := strings.TrimSuffix(strings.TrimRight(written, "0"), ".")
	return fmt.Errorf("%s %s is not in quotes, so YAML turns it into %s", MaxProperty, written, read)
}
