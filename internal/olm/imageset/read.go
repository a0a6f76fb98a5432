package imageset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	mastersemver "github.com/Masterminds/semver/v3"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/text/suggest"
)

const kind = "ImageSetConfiguration"

// Read reads a configuration. It fails if the document is not one, or has a value of the wrong type. All else that
// oc-mirror refuses is among the Problems. The sections beside mirror.operators are not looked into.
func Read(doc document.Document) (*Config, error) {
	data, err := doc.JSON()
	if err != nil {
		return nil, err
	}
	r := reader{Config: &Config{Pos: doc.Pos}, locate: doc.Locator()}
	var file struct {
		Kind   string `json:"kind"`
		Mirror struct {
			Operators []Operators `json:"operators"`
		} `json:"mirror"`
	}
	// oc-mirror reads keys in any letter case.
	if err := document.Unmarshal(data, &file, r.locate, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, err
	}
	if file.Kind != kind {
		return nil, diag.Errorf(r.locate("kind"), "kind is %q, and must be %s", file.Kind, kind)
	}
	for _, repeat := range doc.RepeatedFields() {
		r.refuse(repeat.Pos, repeat.Err.Error(), repeat.Err.Error(), `merge the values, or start a new list item with "-"`)
	}
	r.checkKeys(data, "", nil)
	targets := map[string]diag.Pos{}
	for i := range file.Mirror.Operators {
		o := &file.Mirror.Operators[i]
		r.readOperators(o, document.FieldPath{"mirror", "operators", strconv.Itoa(i)})
		r.checkName(targets, "catalog", "", o.target(), o.Pos)
		r.Operators = append(r.Operators, o)
	}
	return r.Config, nil
}

type reader struct {
	*Config
	locate func(path ...string) diag.Pos
}

func (r *reader) refuse(pos diag.Pos, object, message, remedy string) *Problem {
	r.Problems = append(r.Problems, Problem{Pos: pos, Object: object, Message: message, Remedy: remedy})
	return &r.Problems[len(r.Problems)-1]
}

// keys has the keys of each map that we read, by the key that leads to it or to its list.
var keys = map[string][]string{
	"":       {"apiVersion", "kind", "mirror", "archiveSize"},
	"mirror": {"operators", "platform", "additionalImages", "helm", "blockedImages", "samples"},
	"operators": {"catalog", "full", "packages", "targetCatalog", "targetTag", "targetCatalogSourceTemplate", "platforms",
		"skipDependencies"},
	"packages": {"name", "defaultChannel", "channels", "minVersion", "maxVersion"},
	"channels": {"name", "minVersion", "maxVersion"},
}

// v1Keys are the keys of oc-mirror v1 that have no bearing on what is kept, each with its remedy.
var v1Keys = map[string]string{"storageConfig": "remove it", "targetName": "use targetCatalog"}

// checkKeys takes a value whose types have been checked.
func (r *reader) checkKeys(value jsontext.Value, section string, path document.FieldPath) {
	lenient := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var items []jsontext.Value
	var fields map[string]jsontext.Value
	if json.Unmarshal(value, &items, lenient) != nil && json.Unmarshal(value, &fields, lenient) != nil {
		return
	}
	for i, item := range items {
		r.checkKeys(item, section, path.Child(strconv.Itoa(i)))
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		at := path.Child(key)
		i := slices.IndexFunc(keys[section], func(known string) bool { return strings.EqualFold(known, key) })
		switch object := strings.Join(at.Names(), "."); {
		case i >= 0 && keys[keys[section][i]] != nil:
			r.checkKeys(fields[key], keys[section][i], at)
		case i >= 0:
		case v1Keys[key] != "":
			r.refuse(r.locate(at...), object, key+" is a key of oc-mirror v1, which v2 refuses", v1Keys[key]).Harmless = true
		default:
			r.refuse(r.locate(at...), object, fmt.Sprintf("unknown key %q%s", key, suggest.Hint(key, keys[section])),
				"remove it or correct its indentation; the keys here are "+strings.Join(keys[section], ", "))
		}
	}
}

func (r *reader) readOperators(o *Operators, path document.FieldPath) {
	o.Pos = r.locate(path...)
	packages := map[string]diag.Pos{}
	for i := range o.Packages {
		p, at := &o.Packages[i], path.Child("packages").Child(strconv.Itoa(i))
		p.Pos, p.DefaultPos = r.locate(at.Child("name")...), r.locate(at.Child("defaultChannel")...)
		r.checkName(packages, "package", "", p.Name, p.Pos)
		r.readRange(&p.Range, o, p.Name, at)
		channels := map[string]diag.Pos{}
		for j := range p.Channels {
			c, at := &p.Channels[j], at.Child("channels").Child(strconv.Itoa(j))
			c.Pos = r.locate(at.Child("name")...)
			r.checkName(channels, "channel", p.Name+"/", c.Name, c.Pos)
			r.readRange(&c.Range, o, p.Name+"/"+c.Name, at)
			if c.Bounded() && p.Bounded() {
				r.refuse(c.RangePos, p.Name+"/"+c.Name,
					fmt.Sprintf("both package %q and its channel %q have a version bound", p.Name, c.Name),
					"keep the bounds on the package or on its channels, not on both")
			}
		}
	}
}

func (r *reader) checkName(seen map[string]diag.Pos, what, prefix, name string, pos diag.Pos) {
	first, repeated := seen[name]
	switch {
	case name == "":
		r.refuse(pos, prefix+what, "the "+what+" has no name", "name it, or remove the item")
	case repeated:
		r.refuse(pos, prefix+name, fmt.Sprintf("%s %q is also listed at line %d", what, name, first.Line), "merge the two items")
	default:
		seen[name] = pos
	}
}

func (r *reader) readRange(bounds *Range, o *Operators, object string, path document.FieldPath) {
	for _, bound := range [][2]string{{"minVersion", bounds.Min}, {"maxVersion", bounds.Max}} {
		key, text := bound[0], bound[1]
		if text == "" {
			continue
		}
		pos := r.locate(path.Child(key)...)
		bounds.RangePos = cmp.Or(bounds.RangePos, pos)
		if _, err := mastersemver.NewVersion(text); err != nil {
			r.refuse(pos, object, fmt.Sprintf("%s %q is not a valid semantic version", key, text), "write a version such as 1.2.0")
		}
	}
	if o.Full && bounds.Bounded() {
		r.refuse(bounds.RangePos, object, `a version bound cannot be combined with "full: true"`, "remove one of the two")
	}
}
