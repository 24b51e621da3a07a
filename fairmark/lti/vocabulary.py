"""The names that the LTI specifications give to claims, scopes and media types."""

_SPEC = "https://purl.imsglobal.org/spec"

CORE = f"{_SPEC}/lti/claim/"
DEEP_LINKING = f"{_SPEC}/lti-dl/claim/"
GRADE_SERVICE = f"{_SPEC}/lti-ags/claim/endpoint"
ROSTER_SERVICE = f"{_SPEC}/lti-nrps/claim/namesroleservice"
PLATFORM_CONFIGURATION = f"{_SPEC}/lti-platform-configuration"
TOOL_CONFIGURATION = f"{_SPEC}/lti-tool-configuration"

VERSION = "1.3.0"
RESOURCE_LINK_REQUEST = "LtiResourceLinkRequest"
DEEP_LINKING_REQUEST = "LtiDeepLinkingRequest"

READ_ROSTER = f"{_SPEC}/lti-nrps/scope/contextmembership.readonly"
READ_COLUMNS = f"{_SPEC}/lti-ags/scope/lineitem.readonly"
WRITE_COLUMNS = f"{_SPEC}/lti-ags/scope/lineitem"
WRITE_SCORES = f"{_SPEC}/lti-ags/scope/score"

ROSTER_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
COLUMNS_TYPE = "application/vnd.ims.lis.v2.lineitemcontainer+json"
COLUMN_TYPE = "application/vnd.ims.lis.v2.lineitem+json"
SCORE_TYPE = "application/vnd.ims.lis.v1.score+json"

COURSE_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
