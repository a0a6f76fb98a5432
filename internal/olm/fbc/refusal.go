package fbc

import "github.com/purser/purser/diag"

// Refusals returns an error, with its location, for each problem that is [Problem.Refused].
func Refusals(problems []Problem, locate Locator) []error {
	var errs []error
	for _, p := range problems {
		if p.Refused() {
			errs = append(errs, diag.Errorf(locate(p.Path...), "%s; %s", p.Message, p.Remedy))
		}
	}
	return errs
}
