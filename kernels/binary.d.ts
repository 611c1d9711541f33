/** The compiled kernels, in Base64. rolldown.config.js makes the module. */
declare const binary: string;
export default binary;
