package fbc

import (
	// The reference parser refuses a digest whose hash is not linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"

	"github.com/distribution/reference"
)

// CheckImage returns an error unless opm can parse the image reference.
func CheckImage(image string) error {
	_, err := reference.ParseNormalizedNamed(image)
	return err
}
