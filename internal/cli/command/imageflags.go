package command

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/oci"
	"github.com/purser/purser/internal/report"
)

// ImageFlags are the flags of every command that may pull an image.
type ImageFlags struct {
	registryConfig string
	idmsFiles      []string
	icspFiles      []string
	caFile         string
	platform       string
	insecure       bool
	mirrors        []image.Mirror // besides those of the files
}

func (f *ImageFlags) Add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.registryConfig, "registry-config", "a", "", "take registry credentials from this `FILE`, not from Podman's and Docker's")
	flags.StringArrayVar(&f.idmsFiles, "idms-file", nil, "pull through the mirrors of the ImageDigestMirrorSet in this `FILE` (repeatable)")
	flags.StringArrayVar(&f.icspFiles, "icsp-file", nil, "the same for an ImageContentSourcePolicy in this `FILE` (repeatable)")
	flags.StringVar(&f.caFile, "certificate-authority", "", "trust the CAs in this PEM `FILE` for registries, beside the system's")
	flags.StringVar(&f.platform, "filter-by-os", "", "of a multi-platform image, read the os/arch that matches this `REGEXP`")
	flags.BoolVar(&f.insecure, "insecure", false, "allow registries with plain HTTP or an unverified certificate")
}

var imageHints = map[string]string{
	"AuthFiles": "--registry-config, or log in with podman or docker",
	"Insecure":  "--insecure",
	"Platform":  "--filter-by-os",
	"RootCAs":   "--certificate-authority",
}

// Options reads the files that the flags name.
func (f *ImageFlags) Options() (image.Options, error) {
	opts := image.Options{
		AuthFiles: image.DefaultAuthFiles(os.Getenv), Proxy: http.ProxyFromEnvironment,
		Platform: f.platform, Insecure: f.insecure, Hints: imageHints,
	}
	if f.registryConfig != "" {
		if err := oci.CheckAuthFile(f.registryConfig); err != nil {
			return opts, NotStarted(err)
		}
		opts.AuthFiles = []string{f.registryConfig}
	}
	if f.caFile != "" {
		var err error
		opts.RootCAs, err = trusting(f.caFile)
		if err != nil {
			return opts, InputError(err)
		}
	}
	for _, path := range slices.Concat(f.idmsFiles, f.icspFiles) {
		mirrors, err := readMirrors(path)
		if err != nil {
			return opts, InputError(err)
		}
		opts.Mirrors = append(opts.Mirrors, mirrors...)
	}
	opts.Mirrors = append(opts.Mirrors, f.mirrors...)
	return opts, nil
}

// trusting returns the system's CAs and those in the file at path.
func trusting(path string) (*x509.CertPool, error) {
	bundle, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err == nil && !pool.AppendCertsFromPEM(bytes.TrimPrefix(bundle, []byte("\ufeff"))) {
		err = fmt.Errorf("%s: the file contains no certificate in PEM format", path)
	}
	return pool, err
}

func readMirrors(path string) ([]image.Mirror, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return image.ReadMirrors(path, file)
}

// newClient returns a client that caches layers and shows its progress.
func (f *ImageFlags) newClient(stderr io.Writer) (*image.Client, error) {
	opts, err := f.Options()
	if err != nil {
		return nil, err
	}
	opts.CacheDir = cacheDir()
	opts.Progress = func(title string, size int64) image.Progress {
		const worthABar = 1 << 20 // bundles are smaller, and are pulled several at a time
		if size < worthABar {
			return nil
		}
		return report.NewProgress(stderr, title, size, true)
	}
	client, err := image.NewClient(opts)
	return client, NotStarted(err)
}

// cacheDir is empty if there is to be no cache.
func cacheDir() string {
	if dir, set := os.LookupEnv("PURSER_CACHE_DIR"); set {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "purser")
}
