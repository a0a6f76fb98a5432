package conformance

import (
	_ "github.com/openshift/library-go/pkg/manifest"
	_ "github.com/operator-framework/operator-registry/alpha/declcfg"
	_ "github.com/operator-framework/operator-registry/alpha/model"
)
