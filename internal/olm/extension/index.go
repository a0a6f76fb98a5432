package extension

import (
	"maps"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
)

// index holds the parsed content of each ClusterCatalog, for the extension controller to read.
type index struct {
	// changed receives a value after what a catalog serves has changed.
	changed chan event.TypedGenericEvent[struct{}]
	loading singleflight.Group

	mu       sync.Mutex
	catalogs map[string]indexed
}

// indexed is the state of one ClusterCatalog.
type indexed struct {
	uid        types.UID
	generation int64 // of the spec that was last tried
	// serving stays in use while a newer image cannot be pulled or read. It is nil if none ever could.
	serving *content
	// rejected is the newer image that cannot be read, kept so that it is not parsed again.
	rejected *content
}

// content is what one digest holds: a catalog, or else the reason why not.
type content struct {
	digest  string
	catalog *catalog.Catalog
	err     error
}

func digestOf(pinned string) string { return pinned[strings.LastIndexByte(pinned, '@')+1:] }

func newIndex() *index {
	return &index{changed: make(chan event.TypedGenericEvent[struct{}], 1), catalogs: map[string]indexed{}}
}

// get returns the zero value for a catalog that has not been tried.
func (x *index) get(c *olmv1.ClusterCatalog) indexed {
	x.mu.Lock()
	defer x.mu.Unlock()
	if state := x.catalogs[c.Name]; state.uid == c.UID {
		return state
	}
	return indexed{}
}

// set stores a catalog's state. The zero state forgets it.
func (x *index) set(name string, state indexed) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.catalogs[name] == state {
		return
	}
	x.catalogs[name] = state
	if state == (indexed{}) {
		delete(x.catalogs, name)
	}
	select {
	case x.changed <- event.TypedGenericEvent[struct{}]{}:
	default: // one is waiting already
	}
}

// content returns what is known of a digest under any catalog's name, or else calls load.
func (x *index) content(digest string, load func() (*content, error)) (*content, error) {
	found, err, _ := x.loading.Do(digest, func() (any, error) {
		x.mu.Lock()
		states := maps.Clone(x.catalogs)
		x.mu.Unlock()
		for _, state := range states {
			for _, known := range []*content{state.serving, state.rejected} {
				if known != nil && known.digest == digest {
					return known, nil
				}
			}
		}
		return load()
	})
	return found.(*content), err
}
