/* Once a sign-in has ended, every request gets 401. Loading the page anew leads to the sign-in form, and back. */
(() => {
  const send = window.fetch;
  window.fetch = async (...request) => {
    const reply = await send(...request);
    if (reply.status !== 401) return reply;
    location.reload();
    return new Promise(() => {}); // the page is on its way out, and need not report a failure
  };
})();
