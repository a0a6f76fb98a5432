package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/kinds"
)

// checkHealth looks once at the object just applied, as the CVO does. A warning
// is a problem that does not block. The engine has already seen to it that a CRD
// is established, and that nothing is being deleted.
func checkHealth(t *task, live *unstructured.Unstructured, mode Mode) (warning string, err error) {
	switch t.kind.Health {
	case kinds.HealthDeployment:
		return "", deploymentHealth(live)
	case kinds.HealthJob:
		return "", jobHealth(live)
	case kinds.HealthClusterOperator:
		return operatorHealth(t.desired, live, mode)
	}
	return "", nil
}

// because words a condition's reason and message as the end of a sentence.
func because(c apply.Condition) string {
	var text strings.Builder
	for _, part := range []string{c.Reason, c.Message} {
		if part != "" {
			text.WriteString(": " + part)
		}
	}
	return text.String()
}

// deploymentHealth fails only a Deployment that is stuck; it awaits no rollout.
func deploymentHealth(live *unstructured.Unstructured) error {
	replicas, progress := apply.ConditionOf(live, "ReplicaFailure"), apply.ConditionOf(live, "Progressing")
	switch {
	case replicas.Status == "True":
		return errors.New("it cannot create its pods" + because(replicas))
	case progress.Status == "False" && apply.ConditionOf(live, "Available").Status == "False":
		return errors.New("it is neither available nor progressing" + because(progress))
	case progress.Status == "False" && progress.Reason == "ProgressDeadlineExceeded":
		return errors.New("it is not progressing" + because(progress))
	}
	return nil
}

// jobHealth passes a Job that is still running.
func jobHealth(live *unstructured.Unstructured) error {
	pods := func(state string) int64 {
		n, _, _ := unstructured.NestedInt64(live.Object, "status", state)
		return n
	}
	failure := apply.ConditionOf(live, "Failed")
	if pods("succeeded") == 0 && pods("active") == 0 && (pods("failed") > 0 || failure.Status == "True") {
		return errors.New("it has failed" + because(failure))
	}
	return nil
}

var errNoVersions = errors.New("its manifest lists no status.versions to wait for")

func operatorHealth(desired, live *unstructured.Unstructured, mode Mode) (warning string, err error) {
	wanted, reported := operatorStatus(desired).Versions, operatorStatus(live).Versions
	if len(wanted) == 0 {
		return "", errNoVersions
	}
	if available := apply.ConditionOf(live, "Available"); available.Status != "True" {
		return "", errors.New("it is not Available" + because(available))
	}
	if degraded := apply.ConditionOf(live, "Degraded"); degraded.Status == "True" {
		warning = "it is Degraded" + because(degraded)
	} else if degraded.Status != "False" {
		warning = "it does not report Degraded=False" + because(degraded)
	}
	if mode == Install {
		return warning, nil
	}
	if warning != "" {
		return "", errors.New(warning)
	}
	for _, want := range wanted {
		i := slices.IndexFunc(reported, func(v configv1.OperandVersion) bool { return v.Name == want.Name })
		if i < 0 {
			return "", fmt.Errorf("its status.versions does not list %s; waiting for version %s", want.Name, want.Version)
		}
		if reported[i].Version != want.Version {
			return "", fmt.Errorf("it reports %s at %s, not yet %s", want.Name, reported[i].Version, want.Version)
		}
	}
	return "", nil
}

// operatorStatus returns as much of a ClusterOperator's status as is well formed.
func operatorStatus(operator *unstructured.Unstructured) configv1.ClusterOperatorStatus {
	var status configv1.ClusterOperatorStatus
	if fields, ok := operator.Object["status"].(map[string]any); ok {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status)
	}
	return status
}
