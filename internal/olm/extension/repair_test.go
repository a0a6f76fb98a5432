package extension

import "testing"

func TestRepairWithoutTheCatalog(t *testing.T) {
	f := newFixture(t)
	f.pushBundle("1.0.0", settings)
	f.publish("main", "stable: 1.0.0")
	f.apply(extension(""))
	stop := f.start(f.access, gateOn)
	f.await(succeeded, "installed=demo.v1.0.0")
	stop()

	f.publish("main", "stable: 1.0.0", "availabilityMode: Unavailable")
	f.delete(settings)
	f.start(f.access, gateOn)
	f.awaitExists(true, settings)

	f.apply(extension("version: 9.0.0"))
	f.await("Progressing=True/Retrying")
	f.delete(settings)
	f.awaitExists(true, settings)
}
