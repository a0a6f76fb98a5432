package fbc

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/distribution/reference"
)

func TestCheckImageAgreesWithTheParser(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	words := []string{"a", "quay", "io", "0", "5000", "a", "b", "Z", "", strings.Repeat("f", 64), "@sha256:" + strings.Repeat("0", 64)}
	separators := []string{"/", "/", "/", ".", "-", ":", "_", "", " "}
	plain := 0
	for range 20000 {
		image := words[r.IntN(len(words))]
		for range r.IntN(6) {
			image += separators[r.IntN(len(separators))] + words[r.IntN(len(words))]
		}
		if isPlainName(image) {
			plain++
		}
		if _, want := reference.ParseNormalizedNamed(image); (CheckImage(image) == nil) != (want == nil) {
			t.Fatalf("%q: got %v, want %v", image, CheckImage(image), want)
		}
	}
	if plain < 1000 {
		t.Errorf("only %d names were plain", plain)
	}
}
