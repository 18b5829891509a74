// The export form. The API takes instants, and someone who picks a last day means all of it.

document.getElementById("export").addEventListener("formdata", ({ formData }) => {
  if (formData.get("to")) formData.set("to", `${formData.get("to")}T23:59:59.999999`);
});
