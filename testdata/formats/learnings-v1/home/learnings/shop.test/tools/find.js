/* global args, openOrReuseTab */
export async function runSavedScript() {
return openOrReuseTab(`https://shop.test/find?q=${args.query}`);
}
