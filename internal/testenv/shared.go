// Package testenv gives tests the real things that they run against: the shared
// data, an API server and a registry, all on loopback.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
)

// T is the part of a test that testscript offers too.
type T interface {
	Skip(args ...any)
	Fatal(args ...any)
}

// Root returns the root of this checkout.
func Root(t T) string {
	_, file, _, ok := runtime.Caller(0)
	if !ok {
		t.Fatal("cannot find the checkout")
	}
	return filepath.Dir(filepath.Dir(filepath.Dir(file)))
}

// Shared returns the path of name in the directory of real payloads, CRDs and catalogs
// that PURSER_TEST_DATA names. Without that variable the test is skipped.
func Shared(t T, name string) string {
	data := os.Getenv("PURSER_TEST_DATA")
	if data == "" {
		t.Skip("PURSER_TEST_DATA is not set")
	}
	if !filepath.IsAbs(data) {
		data = filepath.Join(Root(t), data)
	}
	if _, err := os.Stat(data); err != nil {
		t.Fatal("PURSER_TEST_DATA: ", err)
	}
	return filepath.Join(data, filepath.FromSlash(name))
}
