package oci

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/docker-credential-helpers/client"
	"github.com/docker/docker-credential-helpers/credentials"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

// legacyAuthFile is the name of Docker's first format, which is the content of "auths" alone.
const legacyAuthFile = ".dockercfg"

// DefaultAuthFiles lists where Podman and Docker keep credentials, in the order in which Podman looks.
func DefaultAuthFiles(getenv func(string) string) []string {
	under := func(dir, name string) string {
		if dir == "" {
			return ""
		}
		return filepath.Join(dir, name)
	}
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	files := []string{
		getenv("REGISTRY_AUTH_FILE"),
		cmp.Or(under(getenv("XDG_RUNTIME_DIR"), "containers/auth.json"),
			"/run/containers/"+strconv.Itoa(os.Getuid())+"/auth.json"),
		under(cmp.Or(getenv("XDG_CONFIG_HOME"), under(home, ".config")), "containers/auth.json"),
		under(cmp.Or(getenv("DOCKER_CONFIG"), under(home, ".docker")), "config.json"),
		under(home, legacyAuthFile),
	}
	return slices.DeleteFunc(files, func(f string) bool { return f == "" })
}

// CheckAuthFile reports why the file at path, which a user has named, holds no credentials.
func CheckAuthFile(path string) error {
	f, err := readAuthFile(path)
	return cmp.Or(err, f.checkKind(path))
}

func (f authFile) checkKind(source string) error {
	if f.Kind != "" {
		return diag.Errorf(diag.Pos{File: source}, "this is a %s; use the JSON inside it, which has the key \"auths\"",
			f.Kind)
	}
	return nil
}

// authFile is the format of Docker's config.json and Podman's auth.json.
type authFile struct {
	Kind        string               `json:"kind"`
	Auths       map[string]authEntry `json:"auths"`
	CredHelpers map[string]string    `json:"credHelpers"`
	CredsStore  string               `json:"credsStore"`
}

type authEntry struct {
	Auth          string `json:"auth"`
	Username      string `json:"username"`
	Password      string `json:"password"`
	IdentityToken string `json:"identitytoken"`
	RegistryToken string `json:"registrytoken"`
}

func readAuthFile(path string) (f authFile, err error) {
	r, err := os.Open(path)
	if err != nil {
		return f, err
	}
	defer r.Close()
	return decodeAuth(path, r)
}

func decodeAuth(source string, r io.Reader) (f authFile, err error) {
	stream, err := document.Split(source, r)
	if err != nil || len(stream.Documents) == 0 {
		return f, err
	}
	err = stream.Documents[0].Decode(&f)
	if err == nil && f.Auths == nil && f.Kind == "" && strings.HasSuffix(source, legacyAuthFile) {
		err = stream.Documents[0].Decode(&f.Auths)
	}
	return f, err
}

// keychain is a list of auth files. Unlike the registry library's own, it goes on to the next file when one has nothing
// for a repository, and knows Podman's entries for a part of a registry.
type keychain struct {
	secret authFile // searched first
	files  []string
}

// pullSecret is what messages call credentials that came from memory.
const pullSecret = "the pull secret"

func (k keychain) Resolve(repo authn.Resource) (authn.Authenticator, error) {
	config, file, err := k.find(repo)
	if file == "" {
		return authn.Anonymous, err
	}
	return authn.FromConfig(config), nil
}

// find returns the credentials for repo and the file that gave them, which is empty if none did.
func (k keychain) find(repo authn.Resource) (config authn.AuthConfig, file string, err error) {
	config, err = k.secret.find(repo)
	if err != nil {
		return config, "", fmt.Errorf("credentials for %s in %s: %w", repo.RegistryStr(), pullSecret, err)
	}
	if config != (authn.AuthConfig{}) {
		return config, pullSecret, nil
	}
	for _, file := range k.files {
		f, err := readAuthFile(file)
		// /run/containers is closed to all but root.
		if errors.Is(err, fs.ErrNotExist) ||
			errors.Is(err, fs.ErrPermission) && strings.HasPrefix(file, "/run/containers/") {
			continue
		}
		if err != nil {
			return config, "", fmt.Errorf("read credentials: %w", err)
		}
		config, err = f.find(repo)
		if err != nil {
			return config, "", fmt.Errorf("credentials for %s in %s: %w", repo.RegistryStr(), file, err)
		}
		if config != (authn.AuthConfig{}) {
			return config, file, nil
		}
	}
	return config, "", nil
}

func (f authFile) find(repo authn.Resource) (authn.AuthConfig, error) {
	server := repo.RegistryStr()
	if server == name.DefaultRegistry {
		server = authn.DefaultAuthKey
	}
	if helper := f.CredHelpers[server]; helper != "" {
		return askHelper(helper, server)
	}
	keys := slices.Sorted(maps.Keys(f.Auths))
	for scope := repo.String(); scope != "."; scope = path.Dir(scope) {
		i := slices.IndexFunc(keys, func(key string) bool { return scopeOf(key) == scope })
		if i < 0 {
			continue
		}
		if entry := f.Auths[keys[i]]; entry != (authEntry{}) || f.CredsStore == "" {
			return entry.config()
		}
		// Docker leaves an empty entry for each login that its store holds.
		return askHelper(f.CredsStore, keys[i])
	}
	if f.CredsStore == "" {
		return authn.AuthConfig{}, nil
	}
	// With no sign of a login, a store that is missing or locked must not stop an anonymous pull.
	config, _ := askHelper(f.CredsStore, server)
	return config, nil
}

// scopeOf returns the registry or repository that a key of "auths" refers to. Old keys are URLs.
func scopeOf(key string) string {
	_, rest, isURL := strings.Cut(key, "://")
	if isURL {
		key, _, _ = strings.Cut(rest, "/")
	}
	host, repo, _ := strings.Cut(key, "/")
	if host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	return path.Join(host, repo)
}

func (e authEntry) config() (authn.AuthConfig, error) {
	config := authn.AuthConfig{Username: e.Username, Password: e.Password, IdentityToken: e.IdentityToken,
		RegistryToken: e.RegistryToken}
	if e.Auth != "" {
		pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(e.Auth, "="))
		var ok bool
		config.Username, config.Password, ok = strings.Cut(string(pair), ":")
		if err != nil || !ok {
			return config, errors.New(`"auth" is not user:password in base64`)
		}
	}
	return config, nil
}

func askHelper(helper, server string) (authn.AuthConfig, error) {
	found, err := client.Get(client.NewShellProgramFunc("docker-credential-"+helper), server)
	switch {
	case credentials.IsErrCredentialsNotFound(err):
		return authn.AuthConfig{}, nil
	case err != nil:
		return authn.AuthConfig{}, fmt.Errorf("docker-credential-%s: %w", helper, err)
	case found.Username == "<token>":
		return authn.AuthConfig{IdentityToken: found.Secret}, nil
	}
	return authn.AuthConfig{Username: found.Username, Password: found.Secret}, nil
}
