package phrase

import "strings"

// Hints maps a library's options to the names by which a program's users set them, such as flags.
type Hints map[string]string

// For returns the suffix for advice that needs an option, given as NAME or NAME=VALUE: " (--force)", or "" if the
// users have no name for it.
func (h Hints) For(option string) string {
	name, _, _ := strings.Cut(option, "=")
	if h[name] == "" {
		return ""
	}
	return " (" + h[name] + option[len(name):] + ")"
}
