package catalog_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/release"
)

// emptyValues returns the nil and zero forms of a type.
func emptyValues(t reflect.Type) []reflect.Value {
	values := []reflect.Value{reflect.Zero(t)}
	switch {
	case t.Kind() == reflect.Pointer:
		values = append(values, reflect.New(t.Elem()))
	case t.Kind() == reflect.Slice:
		values = append(values, reflect.MakeSlice(t, 2, 2))
	case t == reflect.TypeFor[catalog.OLM]():
		values = append(values, reflect.ValueOf(catalog.OLMv1), reflect.ValueOf(catalog.OLM(7)))
	case t == reflect.TypeFor[catalog.Format]():
		values = append(values, reflect.ValueOf(catalog.JSON), reflect.ValueOf(catalog.YAML))
	case t == reflect.TypeFor[catalog.Request]():
		for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
			for _, installed := range []*catalog.Bundle{nil, {}} {
				values = append(values, reflect.ValueOf(catalog.Request{OLM: olm, Package: "demo", Installed: installed}))
			}
		}
	}
	return values
}

// callWithEmptyValues calls f with every combination of empty arguments.
func callWithEmptyValues(t *testing.T, name string, f reflect.Value, args ...reflect.Value) {
	if len(args) < f.Type().NumIn() {
		for _, arg := range emptyValues(f.Type().In(len(args))) {
			callWithEmptyValues(t, name, f, append(args, arg)...)
		}
		return
	}
	defer func() {
		if r := recover(); r != nil {
			t.Errorf("%s panics on %v: %v", name, args, r)
		}
	}()
	if f.Type().IsVariadic() {
		f.CallSlice(args)
	} else {
		f.Call(args)
	}
}

func TestNothingPanicsOnNilOrZeroValues(t *testing.T) {
	loaded := catalogtest.Sketch("stable: 1.0.0; 1.1.0 replaces=1.0.0").Model()
	sparse := &catalog.Package{Name: "demo", Channels: []*catalog.Channel{{Entries: []*catalog.Entry{{}, {Bundle: &catalog.Bundle{}}}}}}
	resolveFrom := func(c *catalog.Catalog) any {
		return func(r catalog.Request) { _, _ = catalog.Resolve(r, catalog.Source{Catalog: c}) }
	}
	for i, f := range []any{
		catalog.Load, catalog.New, catalog.NewBlob, catalog.Read, catalog.Write, catalog.Files,
		catalog.Validate, catalog.Check, catalog.Rules, catalog.Resolve,
		resolveFrom(&catalog.Catalog{}), resolveFrom(loaded), resolveFrom(&catalog.Catalog{Packages: []*catalog.Package{sparse}}),
		release.Parse, release.ParseVersion, release.BundleName, release.Sort[int],
	} {
		callWithEmptyValues(t, fmt.Sprintf("function %d, %T,", i, f), reflect.ValueOf(f))
	}

	receivers := []reflect.Value{
		reflect.ValueOf(loaded.Packages[0].Channels[0].Graph()), reflect.ValueOf(sparse.Channels[0].Graph()),
	}
	for _, v := range []any{
		loaded, sparse, &catalog.Channel{}, &catalog.Entry{}, &catalog.Bundle{}, &catalog.Graph{}, &catalog.ResolveError{},
		catalog.Blob{}, catalog.Edge{}, catalog.Request{}, catalog.OLMv0, release.Release{}, release.Version{},
	} {
		receivers = append(receivers, emptyValues(reflect.TypeOf(v))...)
	}
	for _, receiver := range receivers {
		for i := range receiver.NumMethod() {
			callWithEmptyValues(t, fmt.Sprintf("%s.%s", receiver.Type(), receiver.Type().Method(i).Name), receiver.Method(i))
		}
	}
}

func TestASourceWithoutACatalogIsNotAnEmptyCatalog(t *testing.T) {
	c := catalogtest.Sketch("stable: 1.0.0").Model()
	req := catalog.Request{OLM: catalog.OLMv1, Package: c.Packages[0].Name}
	_, err := catalog.Resolve(req, catalog.Source{Name: "low", Catalog: c}, catalog.Source{Name: "high", Priority: 1})
	if err == nil || !strings.Contains(err.Error(), `"high" has no catalog`) {
		t.Errorf("got %v", err)
	}
}

func TestTheMissingGateIsReportedWithoutAFlag(t *testing.T) {
	err := catalog.Request{OLM: catalog.OLMv1, Package: "demo", Version: "1.0.0", Release: new("1")}.Validate()
	if !errors.Is(err, catalog.ErrReleaseSupportOff) || strings.Contains(err.Error(), "--") {
		t.Errorf("got %v", err)
	}
}

func TestNewBlobGivesWhatReadGives(t *testing.T) {
	blobs, _, err := catalog.Read(os.DirFS("../examples/pinning/catalog"))
	if err != nil {
		t.Fatal(err)
	}
	const custom = `{"range":"<1 & >0","schema":"example.com/build"}`
	for _, want := range append(blobs, catalog.Blob{Schema: "example.com/build", JSON: []byte(custom)}) {
		var object map[string]any
		if err := json.Unmarshal(want.JSON, &object); err != nil {
			t.Fatal(err)
		}
		got, err := catalog.NewBlob("memory", object)
		if err != nil || !bytes.Equal(got.JSON, want.JSON) || got.Schema != want.Schema || got.Package != want.Package || got.Name != want.Name {
			t.Errorf("got %s, %v; want %s", got.JSON, err, want.JSON)
		}
	}
	for _, object := range []any{nil, "text", map[string]int{"schema": 1}, map[string]string{"name": "demo"}, make(chan int)} {
		if _, err := catalog.NewBlob("memory", object); err == nil || !strings.HasPrefix(err.Error(), "memory: ") {
			t.Errorf("%v: got %v", object, err)
		}
	}
}
