package gate

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"path"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/bundle/check"
)

// maxPacked is the most that a ConfigMap holds.
const maxPacked = 1 << 20

// checkUnpacking does what OLMv0's Job does: each file, compressed by itself, becomes a key of one ConfigMap.
func (g *gate) checkUnpacking(fsys fs.FS) {
	var total, largest int
	var largestFile string
	keys := map[string]string{}
	for _, dir := range []string{"manifests", "metadata"} {
		entries, _ := fs.ReadDir(fsys, dir) // loading has reported any error
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			pos := diag.Pos{File: name}
			if info, err := fs.Stat(fsys, name); err == nil && info.IsDir() {
				if !g.failsAt(pos) {
					g.add(cannotUnpack, pos, "directory",
						"OLMv0 cannot unpack a bundle that has a subdirectory in "+dir, "remove the directory")
				}
				continue
			}
			if name == annotationsFile {
				continue
			}
			if other := keys[entry.Name()]; other != "" {
				g.add(cannotUnpack, pos, "name", "OLMv0 unpacks files by their bare names, so this one overwrites "+other,
					"rename "+other)
			}
			keys[entry.Name()] = name
			if len(validation.IsConfigMapKey(entry.Name())) > 0 {
				g.add(check.As(diag.Warning, cannotUnpack), pos, "key",
					"the file's name is not a valid key of a ConfigMap, so an OLMv0 from before August 2025 cannot unpack the bundle",
					`use only letters, digits, "-", "_" and "." in the name`)
			}
			size, err := packedSize(fsys, name)
			if err != nil {
				g.add(cannotUnpack, pos, "unreadable", "the file cannot be read: "+err.Error(), "make it a regular, readable file")
			}
			total += size
			if size > largest {
				largest, largestFile = size, name
			}
		}
	}
	pos := diag.Pos{File: "manifests"}
	remedy := fmt.Sprintf("shrink the largest files, as by removing descriptions from CRDs; %s takes %d bytes", largestFile, largest)
	switch {
	case total > maxPacked:
		g.add(cannotUnpack, pos, "size",
			fmt.Sprintf("the bundle takes %d bytes when packed, and OLMv0 cannot unpack more than %d", total, maxPacked), remedy)
	case total > maxPacked*85/100:
		g.add(check.As(diag.Warning, cannotUnpack), pos, "size",
			fmt.Sprintf("the bundle takes %d bytes when packed, %d%% of what OLMv0 can unpack", total, total*100/maxPacked), remedy)
	}
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func packedSize(fsys fs.FS, name string) (int, error) {
	f, err := document.Open(fsys, name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	var size counter
	packer := gzip.NewWriter(&size)
	if _, err := io.Copy(packer, io.LimitReader(f, document.MaxSize)); err != nil {
		return 0, err
	}
	err = packer.Close()
	return base64.StdEncoding.EncodedLen(int(size)), err
}
