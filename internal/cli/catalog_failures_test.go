package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/purser/purser/internal/testenv"
)

// faultyPull is a registry with a bundle and its re-release, a catalog that
// lacks the re-release, and a template that names both.
type faultyPull struct {
	*testenv.Registry
	t       *testing.T
	dir     string
	release string
}

func newFaultyPull(t *testing.T) *faultyPull {
	f := &faultyPull{Registry: testenv.NewRegistry(t), t: t, dir: t.TempDir()}
	t.Cleanup(f.Close)
	examples := filepath.Join(testenv.Root(t), "examples")
	base := f.PushBundle("base:1", filepath.Join(examples, "bundle"))
	f.release = f.PushBundle("release:1", filepath.Join(examples, "bundle-rereleased"))
	template := fmt.Appendf(nil, "schema: olm.semver\nstable: {bundles: [{image: %q}, {image: %q}]}\n", base, f.release)
	if err := os.WriteFile(filepath.Join(f.dir, "template.yaml"), template, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(filepath.Join(f.dir, "catalog"), os.DirFS(filepath.Join(examples, "catalog"))); err != nil {
		t.Fatal(err)
	}
	return f
}

// run returns the output of "purser catalog ARGS", which must exit with code.
func (f *faultyPull) run(code int, args ...string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "purser", append([]string{"catalog"}, args...)...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "PURSER_CACHE_DIR="+filepath.Join(f.dir, "cache"))
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		f.t.Fatalf("%v: %v, want exit code %d\n%s", args, err, code, out)
	}
	return string(out)
}

// cutShort sends half of the answer that it promises.
func cutShort(w http.ResponseWriter, r *http.Request, next http.Handler) {
	whole := httptest.NewRecorder()
	next.ServeHTTP(whole, r)
	w.Header().Set("Content-Length", fmt.Sprint(whole.Body.Len()))
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
}

func TestCatalogCommandsBehindAFailingRegistry(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"template", "rerelease"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			f := newFaultyPull(t)
			args, written := []string{"template", "template.yaml", "--to", "rendered"}, "rendered"
			if command == "rerelease" {
				args, written = []string{"rerelease", "catalog", f.release}, "catalog"
			}
			before := f.run(0, "render", "catalog")

			f.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if strings.Contains(r.URL.Path, "/release/blobs/") {
					http.Error(w, "injected fault", http.StatusForbidden)
					return
				}
				next.ServeHTTP(w, r)
			})
			if out := f.run(2, args...); !strings.Contains(out, f.release) {
				t.Errorf("the image is not named in %q", out)
			}
			if _, err := os.Stat(filepath.Join(f.dir, "rendered")); err == nil || f.run(0, "render", "catalog") != before {
				t.Fatal("the failed run wrote something")
			}

			// The first request for each manifest and blob fails, in one of three ways.
			var mu sync.Mutex
			seen := map[string]bool{"/v2/": true}
			f.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				mu.Lock()
				defer mu.Unlock()
				switch {
				case seen[r.URL.Path]:
					next.ServeHTTP(w, r)
				case strings.Contains(r.URL.Path, "/blobs/"):
					cutShort(w, r, next)
				default:
					http.Error(w, "injected fault", map[string]int{"template": http.StatusTooManyRequests, "rerelease": http.StatusInternalServerError}[command])
				}
				seen[r.URL.Path] = true
			})
			f.run(0, args...)
			f.run(0, "validate", written, "--strict")
			if out := f.run(0, "list", written); !strings.Contains(out, "lighthouse-v1.1.0-1") {
				t.Errorf("the re-release is not in\n%s", out)
			}
		})
	}
}

func TestAFailedPullEndsThoseThatStall(t *testing.T) {
	t.Parallel()
	f := newFaultyPull(t)
	stalled := make(chan struct{})
	stall := sync.OnceFunc(func() { close(stalled) })
	f.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case strings.Contains(r.URL.Path, "/base/"):
			stall()
			select {
			case <-r.Context().Done():
			case <-time.After(15 * time.Second): // before purser would give up by itself
				t.Error("the other pull was waited for")
			}
		case strings.Contains(r.URL.Path, "/release/"):
			<-stalled
			http.NotFound(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
	if out := f.run(2, "template", "template.yaml"); !strings.Contains(out, f.release) {
		t.Errorf("the missing image is not named in %q", out)
	}
}
