package fbc

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/internal/document"
)

// plainObject decodes an [Object] that is written as opm writes it. Such values are most of a catalog, and
// this saves a pass over them.
func plainObject(value []byte) ([]byte, bool) {
	const space = " \t\r\n"
	for _, token := range []string{`{`, `"data"`, `:`, `"`} {
		rest, found := bytes.CutPrefix(bytes.TrimLeft(value, space), []byte(token))
		if !found {
			return nil, false
		}
		value = rest
	}
	text, rest, _ := bytes.Cut(value, []byte(`"`))
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	return data, err == nil && string(bytes.Trim(rest, space)) == "}"
}

func (f *Facts) readManifest(manifest []byte, path []string, inspector Inspector) {
	data, err := ManifestJSON(manifest)
	if err != nil {
		f.Problems = append(f.Problems,
			Problem{Path: path, Message: "the embedded manifest is neither JSON nor YAML", Remedy: "render the bundle again"})
		return
	}
	apiVersion, kind := typeOf(data)
	if inspector != nil && kind != "" {
		inspector.Manifest(apiVersion, kind, data, path)
	}
	if kind != KindCSV && kind != "" {
		return
	}
	if version := minKubeVersion(data); version != "" {
		f.MinKubeVersion = version
	}
	if !bytes.Contains(data, []byte(SubstitutesFor)) {
		return
	}
	var csv struct {
		Kind     string     `json:"kind"`
		Metadata ObjectMeta `json:"metadata"`
	}
	if json.Unmarshal(data, &csv, Loose) == nil && csv.Kind == KindCSV {
		f.SubstitutesFor = csv.Metadata.Annotations[SubstitutesFor]
	}
}

// minKubeVersion reads that field of a CSV without decoding the manifest, which would slow every reader of a
// catalog. No other field of a CSV has the name, and within a string its quotes would be escaped.
func minKubeVersion(manifest []byte) string {
	_, rest, found := bytes.Cut(manifest, []byte(`KubeVersion"`))
	for found {
		key := manifest[:len(manifest)-len(rest)]
		value, isKey := bytes.CutPrefix(bytes.TrimSpace(rest), []byte(":"))
		if isKey && bytes.HasSuffix(key, []byte(`"minKubeVersion"`)) && bytes.Contains(manifest, []byte(`"`+KindCSV+`"`)) {
			if token, err := jsontext.NewDecoder(bytes.NewBuffer(value)).ReadToken(); err == nil && token.Kind() == '"' {
				return token.String()
			}
		}
		_, rest, found = bytes.Cut(rest, []byte(`KubeVersion"`))
	}
	return ""
}

// ManifestJSON returns an embedded manifest as JSON. It takes whatever opens with a brace for JSON, as opm does.
func ManifestJSON(manifest []byte) ([]byte, error) {
	if bytes.HasPrefix(bytes.TrimSpace(manifest), []byte("{")) {
		return manifest, nil
	}
	return document.EmbeddedJSON(manifest)
}

// typeOf reads no further than it must: opm sorts the keys, so these two come before the spec.
func typeOf(data []byte) (apiVersion, kind string) {
	if rest, found := bytes.CutPrefix(data, []byte(`{"apiVersion":"`)); found {
		version, rest, _ := bytes.Cut(rest, []byte(`"`))
		rest, found = bytes.CutPrefix(rest, []byte(`,"kind":"`))
		name, _, closed := bytes.Cut(rest, []byte(`"`))
		if found && closed && !slices.Contains(version, '\\') && !slices.Contains(name, '\\') {
			return string(version), string(name)
		}
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '{' {
		return "", ""
	}
	for (apiVersion == "" || kind == "") && decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		switch token.String() {
		case "apiVersion":
			err = json.UnmarshalDecode(decoder, &apiVersion)
		case "kind":
			err = json.UnmarshalDecode(decoder, &kind)
		default:
			err = decoder.SkipValue()
		}
		if err != nil {
			break
		}
	}
	return apiVersion, kind
}
