package scratch

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// Programs are the absolute paths of what a server is made of.
type Programs struct{ APIServer, Etcd string }

// Find looks for the programs in dir, or on the PATH if dir is empty.
func Find(dir string) (Programs, error) {
	apiServer, err := find(dir, "kube-apiserver")
	if err != nil {
		return Programs{}, err
	}
	etcd, err := find(dir, "etcd")
	return Programs{apiServer, etcd}, err
}

func find(dir, name string) (string, error) {
	where, candidate := "on the PATH", name
	if dir != "" {
		where, candidate = "in "+dir, dir+string(filepath.Separator)+name // Join would drop a "."
	}
	path, err := exec.LookPath(candidate)
	if err != nil {
		return "", fmt.Errorf("there is no executable %s %s", name, where)
	}
	return filepath.Abs(path)
}
