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
		if _, err := reference.ParseNormalizedNamed(name); err == nil {
			return nil
		}
	}
	_, err := reference.ParseNormalizedNamed(image)
	return err
}
