package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const unauditedUser = "unaudited"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- {level: None, users: ["system:apiserver", "system:anonymous", "` + unauditedUser + `"]}
- {level: Metadata}
`

// Request is one request that the API server received.
type Request struct {
	User, Verb, URI                               string
	Group, Resource, Subresource, Namespace, Name string
	Code                                          int // 0 for a watch
	DryRun                                        bool
}

func (r Request) String() string { return fmt.Sprintf("%s %s: %d", r.Verb, r.URI, r.Code) }

// Mutating reports whether the verb is one that writes, be it in a dry run or in vain.
func (r Request) Mutating() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// Wrote reports whether the request is a write that succeeded and was no dry run.
func (r Request) Wrote() bool { return r.Mutating() && !r.DryRun && r.Code < 300 }

// Audit is the part of a cluster's audit log from some moment on.
type Audit struct {
	t      testing.TB
	path   string
	offset int64
	users  []string
}

func (c *Cluster) auditLog() string { return filepath.Join(c.dir, "audit.log") }

// Audit starts recording the requests of the given users, or of all.
func (c *Cluster) Audit(t testing.TB, users ...string) *Audit {
	t.Helper()
	a := &Audit{t: t, path: c.auditLog(), users: users}
	a.Reset()
	return a
}

// Reset forgets the requests so far.
func (a *Audit) Reset() {
	a.t.Helper()
	a.offset += int64(len(a.unread()))
}

// Writes returns the writes that succeeded and were no dry runs.
func (a *Audit) Writes() []Request {
	a.t.Helper()
	return a.Where(Request.Wrote)
}

// Where returns the requests that satisfy keep.
func (a *Audit) Where(keep func(Request) bool) []Request {
	a.t.Helper()
	return slices.DeleteFunc(a.Requests(), func(r Request) bool { return !keep(r) })
}

// Requests returns all requests, in order of arrival.
func (a *Audit) Requests() []Request {
	a.t.Helper()
	// The server logs a request's outcome only after it has answered, so
	// wait for the outcome of each request that has arrived by now.
	requests := a.parse()
	arrived := len(requests)
	open := func(r Request) bool { return r.Code == 0 && r.Verb != "watch" }
	for deadline := time.Now().Add(time.Minute); slices.ContainsFunc(requests, open); {
		if time.Now().After(deadline) {
			a.t.Fatalf("audit log: no outcome for %v", requests[slices.IndexFunc(requests, open)])
		}
		time.Sleep(10 * time.Millisecond)
		requests = a.parse()[:arrived]
	}
	return requests
}

// unread returns the whole lines after the offset.
func (a *Audit) unread() []byte {
	a.t.Helper()
	f, err := os.Open(a.path)
	if err != nil {
		a.t.Fatal(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, a.offset, 1<<40))
	if err != nil {
		a.t.Fatal(err)
	}
	return data[:bytes.LastIndexByte(data, '\n')+1]
}

func (a *Audit) parse() []Request {
	a.t.Helper()
	var requests []Request
	index := map[string]int{}
	for line := range bytes.Lines(a.unread()) {
		var e struct {
			AuditID, Stage, Verb, RequestURI string
			User                             struct{ Username string }
			ObjectRef                        struct{ APIGroup, Resource, Subresource, Namespace, Name string }
			ResponseStatus                   struct{ Code int }
		}
		if err := json.Unmarshal(line, &e); err != nil {
			a.t.Fatalf("audit log: %v", err)
		}
		if len(a.users) > 0 && !slices.Contains(a.users, e.User.Username) {
			continue
		}
		if e.Stage == "RequestReceived" {
			index[e.AuditID] = len(requests)
			requests = append(requests, Request{})
		}
		if i, ok := index[e.AuditID]; ok {
			o := e.ObjectRef
			requests[i] = Request{
				User: e.User.Username, Verb: e.Verb, URI: e.RequestURI, Code: e.ResponseStatus.Code,
				Group: o.APIGroup, Resource: o.Resource, Subresource: o.Subresource, Namespace: o.Namespace, Name: o.Name,
				DryRun: strings.Contains(e.RequestURI, "dryRun="),
			}
		}
	}
	return requests
}
