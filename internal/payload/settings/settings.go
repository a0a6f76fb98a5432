// Package settings merges the descriptions of a cluster into one target. Explicit
// settings win over files, and files over what the cluster reports.
package settings

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/spelling"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Sources are the descriptions, from the weakest to the strongest. Each may be empty.
type Sources struct {
	// Image is the payload's own pull spec, which is the default release image.
	Image   string
	Cluster payload.Target
	// InstallConfig, FeatureGate and ClusterVersion are the paths of files.
	InstallConfig, FeatureGate, ClusterVersion string
	Explicit                                   payload.Target
	// HasExcludeID and HasCapabilities make those fields of Explicit count even if empty.
	HasExcludeID, HasCapabilities bool
	// Pipes, if not nil, keeps what was read from files that cannot be read twice, for the next merge.
	Pipes Pipes
}

// Pipes has the content of pipes, by path.
type Pipes map[string]*bytes.Buffer

// read passes the file at path to use. A regular file is read afresh each time, so that an edit takes effect.
func (p Pipes) read(path string, use func(io.Reader) error) error {
	if kept, ok := p[path]; ok {
		return use(bytes.NewReader(kept.Bytes()))
	}
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	if info, err := in.Stat(); p != nil && err == nil && !info.Mode().IsRegular() {
		p[path] = &bytes.Buffer{}
		return use(io.TeeReader(in, p[path]))
	}
	return use(in)
}

// Merged is a target in which whatever no source sets is empty.
type Merged struct {
	Target payload.Target
	// ClusterVersion is the object in its file.
	ClusterVersion *manifest.Manifest
}

// Merge reads the files, for a payload of the given version.
func (s Sources) Merge(version string) (*Merged, error) {
	merged := &Merged{Target: s.Cluster}
	if err := s.useFiles(merged, version); err != nil {
		return nil, err
	}
	s.useExplicit(&merged.Target)
	return merged, nil
}

func (s Sources) useFiles(merged *Merged, version string) error {
	t := &merged.Target
	if s.InstallConfig != "" {
		err := s.Pipes.read(s.InstallConfig, func(in io.Reader) error { return t.UseInstallConfig(s.InstallConfig, in) })
		if err != nil {
			return err
		}
	}
	if s.FeatureGate != "" {
		m, err := s.readObject(s.FeatureGate, "FeatureGate")
		if err != nil {
			return err
		}
		if err := t.UseFeatureGate(m, version); err != nil {
			return err
		}
	}
	if s.ClusterVersion != "" {
		m, err := s.readObject(s.ClusterVersion, "ClusterVersion")
		if err != nil {
			return err
		}
		merged.ClusterVersion = m
		return t.UseClusterVersion(m)
	}
	return nil
}

func (s Sources) useExplicit(t *payload.Target) {
	given := s.Explicit
	t.Profile = cmp.Or(given.Profile, t.Profile)
	t.Hosted, t.Platform = given.Hosted, cmp.Or(given.Platform, t.Platform)
	t.ReleaseImage, t.MajorVersion = cmp.Or(given.ReleaseImage, s.Image), given.MajorVersion
	if given.ExcludeID != "" || s.HasExcludeID {
		t.ExcludeID = given.ExcludeID
	}
	if given.FeatureSet != "" && given.FeatureSet != t.FeatureSet {
		// The gates that a file gave were those of another set.
		t.FeatureSet, t.ReportedGates, t.FeatureGates = given.FeatureSet, nil, nil
	}
	if given.BaselineCapabilities != "" {
		t.BaselineCapabilities, t.ImplicitCapabilities = given.BaselineCapabilities, nil
	}
	if s.HasCapabilities {
		t.Capabilities, t.ImplicitCapabilities = nil, nil
		for _, name := range given.Capabilities {
			t.Capabilities = append(t.Capabilities, strings.TrimSpace(name))
		}
	}
	gates := map[string]bool{}
	maps.Copy(gates, t.FeatureGates)
	maps.Copy(gates, given.FeatureGates)
	t.FeatureGates = gates
}

// readObject returns the one object of the given kind in the file at path.
func (s Sources) readObject(path, kind string) (*manifest.Manifest, error) {
	var file manifest.File
	err := s.Pipes.read(path, func(in io.Reader) (err error) {
		file, err = manifest.Read(path, in)
		return err
	})
	if err != nil {
		return nil, err
	}
	var found *manifest.Manifest
	for _, m := range file.Manifests {
		if m.ID.Kind != kind {
			continue
		}
		if found != nil {
			return nil, diag.Errorf(m.Pos, "a second %s starts here; the file must hold only one", kind)
		}
		found = m
	}
	if found == nil {
		if len(file.Manifests) > 0 {
			return nil, diag.Errorf(file.Manifests[0].Pos, "the kind is %q, and the file holds no %s", file.Manifests[0].ID.Kind, kind)
		}
		return nil, diag.Errorf(diag.Pos{File: path}, "the file is empty; it should hold a %s", kind)
	}
	return found, spelling.OfKind[kind].Check(found)
}
