package oci

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
)

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "auth.json")
	ok(0, os.WriteFile(path, []byte(content), 0o600))(t)
	return path
}

func TestLogin(t *testing.T) {
	r := newRegistry(t)
	ref := pushCatalog(t, r, entries{file("configs/a", "1")})
	stale := writeFile(t, string(r.RequireLogin("me", "old-secret")))
	valid := writeFile(t, "\ufeff"+string(r.RequireLogin("me", "secret"))+"\r\n")

	ok(pullFiles(t, Options{AuthFiles: []string{"absent", writeFile(t, ""), writeFile(t, `{"auths":{}}`), valid}}, ref, Catalog))(t)
	_, err := pullFiles(t, Options{}, ref, Catalog)
	wantError(t, err, "no credentials for "+r.Host)
	_, err = pullFiles(t, Options{AuthFiles: []string{stale, valid}}, ref, Catalog)
	wantError(t, err, "the credentials in "+stale+" were refused")
	_, err = pullFiles(t, Options{AuthFiles: []string{writeFile(t, `{"auths": {"`+r.Host+`": {"auth": "me:secret"}}}`)}}, ref, Catalog)
	if wantError(t, err, "base64"); strings.Contains(err.Error(), "secret") {
		t.Errorf("the password is in %q", err)
	}
}

func TestWhichCredentials(t *testing.T) {
	bin := t.TempDir()
	script := "#!/bin/sh\nread server\necho '{\"Username\": \"helper for '$server'\", \"Secret\": \"s\"}'\n"
	ok(0, os.WriteFile(filepath.Join(bin, "docker-credential-test"), []byte(script), 0o700))(t)
	t.Setenv("PATH", bin)
	files := []string{
		writeFile(t, `{"credsStore": "not-installed", "credHelpers": {"c.example": "test"}, "auths": {
			"a.example": {"username": "registry"}, "a.example/team": {"username": "team"}, "b.example/team": {"username": "team"},
			"https://index.docker.io/v1/": {"username": "hub"}}}`),
		writeFile(t, `{"credsStore": "test", "auths": {"https://d.example": {}}}`),
	}
	for repo, want := range map[string]string{
		"a.example/team/app":  "team",
		"a.example/teams/app": "registry",
		"b.example/other":     "helper for b.example",
		"c.example/app":       "helper for c.example",
		"d.example/app":       "helper for https://d.example",
		"docker.io/team/app":  "hub",
	} {
		if got, _, err := (keychain{files: files}).find(ok(name.NewRepository(repo))(t)); got.Username != want {
			t.Errorf("%s: user %q, error %v; want %q", repo, got.Username, err, want)
		}
	}
}

func TestDefaultAuthFiles(t *testing.T) {
	env := map[string]string{"HOME": "/h", "XDG_RUNTIME_DIR": "/r", "REGISTRY_AUTH_FILE": "/f"}
	want := []string{"/f", "/r/containers/auth.json", "/h/.config/containers/auth.json", "/h/.docker/config.json", "/h/.dockercfg"}
	if got := DefaultAuthFiles(func(key string) string { return env[key] }); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBearerToken(t *testing.T) {
	r := newRegistry(t)
	ref := pushCatalog(t, r, entries{file("configs/a", "1")})
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		switch _, password, _ := req.BasicAuth(); {
		case req.URL.Path == "/token" && password == "secret":
			_, _ = io.WriteString(w, `{"token": "granted"}`)
		case req.Header.Get("Authorization") == "Bearer granted":
			next.ServeHTTP(w, req)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	login := writeFile(t, `{"auths": {"`+r.Host+`": {"username": "me", "password": "secret"}}}`)
	ok(pullFiles(t, Options{AuthFiles: []string{login}}, ref, Catalog))(t)
	_, err := pullFiles(t, Options{}, ref, Catalog)
	wantError(t, err, "no credentials for")
}
