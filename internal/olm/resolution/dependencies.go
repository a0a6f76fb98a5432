package resolution

// Dependencies returns what one round selects, directly or not, to meet the requirements of an operator that is alone in
// its namespace. The steps are nil if there is a failure, or if the answer is not known.
func Dependencies(o *Operator, catalogs []*Catalog) ([]Step, []Failure, *Doubt) {
	r := newProblem(Namespace{Catalogs: catalogs, Installed: []*Operator{o}}).resolve()
	return r.steps, r.failures, r.doubt
}
