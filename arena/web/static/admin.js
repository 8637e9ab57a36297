// Offers the browser's own time zone in the console's forms. One that was sent stays as it is.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone && !document.querySelector(".preview, [role=alert]")) {
  for (const field of document.querySelectorAll("[name=timezone]")) field.value ||= zone;
}
