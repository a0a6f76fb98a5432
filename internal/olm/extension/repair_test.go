package extension

import "testing"

func TestRepairWithoutTheCatalog(t *testing.T) {
	f := newFixture(t)
	f.pushBundle("1.0.0", settings)
	f.publish("main", "stable: 1.0.0")
	f.apply(extension(""))
	stop := f.start(f.access, gateOn)
	f.await(succeeded, "installed=demo.v1.0.0")

	const catalog = `{apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {name: main}}`
	f.awaitExists(true, catalog)
	f.delete(catalog)
	f.awaitExists(false, catalog)
	f.await("PackageDeprecated=Unknown")
	f.delete(deployment)
	f.awaitExists(true, deployment)

	// A restarted controller has only the status to go by.
	stop()
	f.delete(settings)
	f.start(f.access, gateOn)
	f.awaitExists(true, settings)

	f.apply(extension("version: 9.0.0"))
	f.await("Progressing=True/Retrying")
	f.delete(settings)
	f.awaitExists(true, settings)
}
