package rest

import (
	"sync"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
)

// routes are tried in order. They are compiled on first use, since every command links the twin.
var routes = sync.OnceValue(func() []route {
	metadata, pulls := hub.Reading("metadata"), hub.Reading("pull_requests")
	protection := hub.Access{Scope: "administration", Level: hub.Read, Role: hub.RoleAdmin}
	return []route{
		inRepo("POST /statuses/{sha}", hub.Writing("statuses"), withBody(postStatus)),
		inRepo("GET /statuses/{ref...}", hub.Reading("statuses"), listStatuses),
		inRepo("GET /commits/{ref...}/statuses", hub.Reading("statuses"), listStatuses),
		inRepo("GET /commits/{ref...}/status", hub.Reading("statuses"), combinedStatus),
		inRepo("GET /commits/{ref...}/check-runs", hub.Reading("checks"), with(namedCommit, listCheckRuns)),
		inRepo("GET /commits/{ref}/pulls", pulls, with(namedCommit, listPullsOfCommit)),
		inRepo("POST /check-runs", hub.Writing("checks"), withBody(createCheckRun)),
		inRepo("GET /check-runs/{id}", hub.Reading("checks"), with(namedCheckRun, getCheckRun)),
		inRepo("PATCH /check-runs/{id}", hub.Writing("checks"), with(namedCheckRun, andBody(updateCheckRun))),
		inRepo("GET /check-runs/{id}/annotations", hub.Reading("checks"), with(namedCheckRun, listAnnotations)),
		inRepo("POST /check-runs/{id}/rerequest", hub.Writing("checks"), with(namedCheckRun, rerequestCheckRun)),

		inRepo("POST /pulls", hub.Participating, withBody(createPull)),
		inRepo("GET /pulls", pulls, listPulls),
		inPull("GET /pulls/{number}", pulls, getPull),
		inPull("PATCH /pulls/{number}", hub.Participating, editPull),
		inPull("GET /pulls/{number}/files", pulls, listFiles),
		inPull("GET /pulls/{number}/commits", pulls, listCommits),
		inPull("PUT /pulls/{number}/merge", hub.Writing("contents"), andBody(mergePull)),
		inPull("POST /pulls/{number}/reviews", hub.Participating, andBody(createReview)),
		inPull("GET /pulls/{number}/reviews", pulls, listReviews),
		inPull("PUT /pulls/{number}/reviews/{id}/dismissals", hub.Writing("pull_requests"), andBody(dismissReview)),
		inPull("POST /pulls/{number}/comments", hub.Participating, andBody(createReviewComment)),
		inPull("GET /pulls/{number}/comments", pulls, listReviewComments),
		inPull("GET /pulls/{number}/requested_reviewers", pulls, listReviewRequests),
		inPull("POST /pulls/{number}/requested_reviewers", hub.Writing("pull_requests"), onRequests((*hub.Pull).RequestReviews)),
		inPull("DELETE /pulls/{number}/requested_reviewers", hub.Writing("pull_requests"), onRequests((*hub.Pull).RemoveRequests)),
		inRepo("POST /stacks", hub.Writing("pull_requests"), withBody(createStack)),
		inRepo("POST /stacks/{number}/unstack", hub.Writing("pull_requests"), unstack),

		inRepo("GET /issues/comments/{id}", pulls, with(namedComment, getComment)),
		inRepo("PATCH /issues/comments/{id}", hub.Participating, with(changeableComment, andBody(editComment))),
		inRepo("DELETE /issues/comments/{id}", hub.Participating, with(changeableComment, deleteComment)),
		inRepo("POST /issues/comments/{id}/reactions", hub.Participating, with(namedComment, andBody(react))),
		inRepo("GET /issues/comments/{id}/reactions", pulls, with(namedComment, listReactions)),
		inPull("POST /issues/{number}/comments", hub.Participating, andBody(createComment)),
		inPull("GET /issues/{number}/comments", pulls, listComments),
		inPull("GET /issues/{number}/labels", pulls, listLabels),
		inPull("POST /issues/{number}/labels", hub.Writing("pull_requests"), andBody(addLabels)),
		inPull("DELETE /issues/{number}/labels/{name...}", hub.Writing("pull_requests"), removeLabel),
		inPull("POST /issues/{number}/assignees", hub.Writing("pull_requests"), onAssignees((*hub.Pull).Assign)),
		inPull("DELETE /issues/{number}/assignees", hub.Writing("pull_requests"), onAssignees((*hub.Pull).Unassign)),

		on("POST /orgs/{org}/repos", createRepo),
		on("POST /user/repos", createRepo),
		inRepo("GET ", metadata, getRepo),
		inRepo("PATCH ", hub.Administering, editRepo),
		inRepo("DELETE ", hub.Administering, deleteRepo),
		inRepo("POST /forks", hub.Access{Scope: "administration", Level: hub.Write, Role: hub.RoleRead}, withBody(createFork)),
		inRepo("GET /activity", hub.Reading("contents"), listActivity),
		inRepo("GET /branches", hub.Reading("contents"), listBranches),
		inRepo("GET /branches/{branch...}/protection", protection, paid(getProtection)),
		inRepo("GET /branches/{branch...}", hub.Reading("contents"), getBranch),
		inRepo("GET /collaborators/{login}/permission", metadata, with(namedUser, getPermission)),
		inRepo("PUT /collaborators/{login}", hub.Administering, with(namedUser, setPermission)),
		inRepo("DELETE /collaborators/{login}", hub.Administering, with(namedUser, setPermission)),
		inRepo("POST /rulesets", hub.Administering, paid(createRuleset)),
		inRepo("GET /rulesets", metadata, paid(listRulesets)),
		inRepo("GET /rulesets/{id}", metadata, paid(with(namedRuleset, getRuleset))),
		inRepo("PUT /rulesets/{id}", hub.Administering, paid(with(namedRuleset, updateRuleset))),
		inRepo("DELETE /rulesets/{id}", hub.Administering, paid(with(namedRuleset, deleteRuleset))),
		inRepo("GET /rules/branches/{branch...}", metadata, paid(listBranchRules)),

		on("GET /user", getViewer),
		on("GET /user/installations", with(signedInApp, listUserInstallations)),
		on("GET /user/installations/{id}/repositories", with(signedInApp, listUserInstallationRepos)),
		on("POST /app-manifests/{code}/conversions", convertManifest),
		on("GET /users/{login}", with(namedUser, getUser)),
		on("GET /rate_limit", getRateLimit),
		on("GET /app", with(callingApp, getApp)),
		on("GET /apps/{slug}", getAppBySlug),
		on("GET /app/installations", with(callingApp, listInstallations)),
		on("POST /app/installations/{id}/access_tokens", with(callingApp, createInstallationToken)),
		underRepo("GET /installation", with(callingApp, getRepoInstallation)),
		on("GET /installation/repositories", with(callersGrant, listInstallationRepos)),
		on("DELETE /installation/token", with(callersGrant, revokeToken)),
		on("POST /__twin/tokens", withBody(createWorkflowToken)),
		on("POST /__twin/apps", withBody(registerApp)),
		on("POST /__twin/quota", withBody(setQuota)),
		on("POST /__twin/plans", withBody(setPlan)),
		on("POST /__twin/mergeability", withBody(setMergeability)),
	}
})
