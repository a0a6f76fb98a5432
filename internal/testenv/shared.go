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

// Shared returns the path of name in ../shared/data, which holds real payloads,
// CRDs and catalogs. Where that folder is absent the test is skipped, except in CI.
func Shared(t T, name string) string {
	data := filepath.Join(filepath.Dir(Root(t)), "shared", "data")
	if _, err := os.Stat(data); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("CI needs the shared data: ", err)
		}
		t.Skip("no ../shared/data beside this checkout")
	}
	return filepath.Join(data, filepath.FromSlash(name))
}
