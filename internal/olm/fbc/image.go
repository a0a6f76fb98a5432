package fbc

import (
	// The reference parser refuses a digest whose hash is not linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"strings"

	"github.com/distribution/reference"
)

// CheckImage returns an error unless opm can parse the image reference.
func CheckImage(image string) error {
	// The parser is slowest on a digest, which is also the easiest part to check.
	name, hex, _ := strings.Cut(image, "@sha256:")
	if len(hex) == 64 && strings.Trim(hex, "0123456789abcdef") == "" && !strings.Contains(name, "@") {
		if checkName(name) == nil {
			return nil
		}
	}
	return checkName(image)
}

func checkName(name string) error {
	if isPlainName(name) {
		return nil
	}
	_, err := reference.ParseNormalizedNamed(name)
	return err
}

// isPlainName recognizes the usual registry/repository:tag, on which the parser's regular expressions would
// take a tenth of the time of validating a catalog. It is false for many a valid name.
func isPlainName(name string) bool {
	repository, tag, tagged := strings.Cut(name, ":")
	return len(name) <= 200 && strings.Contains(repository, "/") && isPlain(repository, "./-") &&
		(!tagged || len(tag) <= 128 && isPlain(tag, ".-"))
}

// isPlain reports whether text is runs of lowercase letters and digits, with one separator between two runs.
func isPlain(text, separators string) bool {
	inRun := false
	for _, c := range []byte(text) {
		switch {
		case 'a' <= c && c <= 'z' || '0' <= c && c <= '9':
			inRun = true
		case inRun && strings.IndexByte(separators, c) >= 0:
			inRun = false
		default:
			return false
		}
	}
	return inRun
}
