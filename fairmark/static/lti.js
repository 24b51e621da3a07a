// Hands the browser back to the LMS.
document.querySelector("form[data-to-lms]")?.submit();
if (document.querySelector("[data-registered]")) {
  (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
}
