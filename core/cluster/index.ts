export { openIdentity } from '../network/identity.ts';
export { loadMembership, savedMembership } from '../network/membership.ts';
export { startNetwork } from './network.ts';
