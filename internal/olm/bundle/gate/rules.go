package gate

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/check"
)

// Rules returns the rules of [Validate].
func Rules() []diag.Rule {
	return slices.Concat(bundle.Rules, check.Rules(diag.Error), []diag.Rule{
		bundleAnnotations, invalidDependency, cannotUnpack, invalidEdge,
		invalidCRD, invalidObject, openShiftVersion, olmv1Refuses,
	})
}

var (
	bundleAnnotations = diag.Rule{ID: "bundle-annotations", Severity: diag.Error,
		Doc: "The annotations in `metadata` lack a key that opm needs, or have an empty channel, a nested value or a " +
			"media type other than `registry+v1`. It is a warning if their file is not named `annotations.yaml`."}
	invalidDependency = diag.Rule{ID: "invalid-dependency", Severity: diag.Error,
		Doc: "A dependency has an unknown type, lacks a field, has a range or constraint that does not parse, or has a range " +
			"that no version can meet. A CEL rule is checked only for unmatched brackets and the like, and a note says so."}
	cannotUnpack = diag.Rule{ID: "cannot-unpack", Severity: diag.Error,
		Doc: "OLMv0 cannot copy the bundle into a ConfigMap. Its files may take 1 MiB once compressed and encoded, with a " +
			"warning above 85% of that. `metadata` may have no subdirectory, and no file with the name of a manifest. " +
			"The annotation `manifests.v1` must name `manifests/`. " +
			"A file name that is not a valid key is a warning, since only older versions of OLMv0 fail on it."}
	invalidEdge = diag.Rule{ID: "invalid-edge", Severity: diag.Error,
		Doc: "The ClusterServiceVersion replaces or skips itself, replaces an invalid name, or has an `olm.skipRange` " +
			"that does not parse. It is a warning if no version can meet the range."}
	invalidCRD = diag.Rule{ID: "invalid-crd", Severity: diag.Error,
		Doc: "The API server refuses a CRD for its names, scope, versions, conversion, printer columns or schema. " +
			"CEL rules are not checked."}
	invalidObject = diag.Rule{ID: "invalid-object", Severity: diag.Error,
		Doc: "The API server refuses a manifest's metadata, or the content of a role, a binding, a Service, a ConfigMap or " +
			"a Secret. It is a warning if two manifests define one object."}
	openShiftVersion = diag.Rule{ID: "openshift-version", Severity: diag.Error,
		Doc: "The bundle does not suit the given version of OpenShift, or its `com.redhat.openshift.versions` does not " +
			"parse. Only a `minKubeVersion` that is too high stops an install, and is an error."}
	olmv1Refuses = diag.Rule{ID: "olmv1-refuses", Severity: diag.Error,
		Doc: "OLMv1 cannot install the bundle. The usual causes are a dependency, an API service and no AllNamespaces " +
			"install mode. It is a note, and an error with `--olm v1`."}
)
