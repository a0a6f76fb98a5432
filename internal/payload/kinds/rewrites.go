package kinds

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/payload"
)

// Rewrite is one way in which a stored object differs from its manifest. The
// CVO's generic handler wants them equal, and so writes on every pass.
type Rewrite struct {
	Path  Path
	Cause Cause
}

// Cause says why a field differs.
type Cause string

// The causes.
const (
	NotStored Cause = "is not stored as written"
	Defaulted Cause = "is filled in by the server"
	Pruned    Cause = "is unknown and dropped"
)

// Rewrites predicts how a server would store m, a manifest of a built-in kind.
// It returns nothing for one that the server would refuse.
func (k *Kind) Rewrites(m *payload.Manifest) []Rewrite {
	stored, ok := k.stored(m)
	if !ok {
		return nil
	}
	written := objectOf(m)
	var found []Rewrite
	if _, has := written["status"]; has && stored["status"] == nil {
		found = append(found, Rewrite{Path{"status"}, NotStored})
	}
	if written["stringData"] != nil { // the server moves it into data
		found = append(found, Rewrite{Path{"stringData"}, NotStored})
	}
	for _, ignored := range []string{"apiVersion", "kind", "metadata", "status", "stringData"} {
		delete(written, ignored)
		delete(stored, ignored)
	}
	unknown := k.CheckFields(m)
	for _, d := range document.Differences(written, stored, document.ByIndex) {
		cause := NotStored
		if !d.InA {
			cause = Defaulted
		} else if slices.ContainsFunc(unknown, func(f FieldProblem) bool { return slices.Equal(f.Path, d.Path) }) {
			cause = Pruned
		}
		found = append(found, Rewrite{d.Path, cause})
	}
	for _, field := range k.Defaults {
		for _, path := range unset(nil, stored, strings.Split(field, ".")) {
			if !slices.ContainsFunc(found, func(r Rewrite) bool { return slices.Equal(r.Path, path) }) {
				found = append(found, Rewrite{path, Defaulted})
			}
		}
	}
	return found
}

// protoMessage is how built-in kinds are kept in etcd.
type protoMessage interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// stored takes m along the way that a server does, except for defaulting: into its
// Go type, through protobuf, which loses empty lists, and back to JSON.
func (k *Kind) stored(m *payload.Manifest) (object, bool) {
	decoded, isProto := reflect.TypeAssert[protoMessage](reflect.New(k.Type))
	if !isProto || kubejson.Unmarshal(m.JSON(), decoded) != nil {
		return nil, false
	}
	read, _ := reflect.TypeAssert[protoMessage](reflect.New(k.Type))
	wire, err := decoded.Marshal()
	if err != nil || read.Unmarshal(wire) != nil {
		return nil, false
	}
	var stored object
	data, err := json.Marshal(read)
	return stored, err == nil && json.Unmarshal(data, &stored) == nil
}

// unset returns each path where the last of names is missing from its parent.
func unset(path Path, value any, names []string) []Path {
	switch value := value.(type) {
	case []any:
		var found []Path
		for i, item := range value {
			found = append(found, unset(path.Child(strconv.Itoa(i)), item, names)...)
		}
		return found
	case object:
		if len(names) > 1 {
			return unset(path.Child(names[0]), value[names[0]], names[1:])
		}
		if value[names[0]] == nil {
			return []Path{path.Child(names[0])}
		}
	}
	return nil
}
