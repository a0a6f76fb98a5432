package manifest

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/purser/purser/diag"
)

// FromObject returns the manifest of an object that the caller holds in memory: a Kubernetes Go
// type, a pointer to an Unstructured, or anything else that marshals to one JSON object. The object
// needs its kind and name. Clients clear the kind of a typed object, so set its TypeMeta first.
// The name stands for a file in positions.
func FromObject(name string, object any) (*Manifest, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, &diag.PosError{Pos: diag.Pos{File: name}, Err: err}
	}
	file, err := Read(name, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if len(file.Manifests) != 1 {
		return nil, &diag.PosError{Pos: diag.Pos{File: name}, Err: errors.New("expected exactly one object")}
	}
	return file.Manifests[0], nil
}
