export { openIdentity, type Identity } from '../network/identity.ts';
export { loadMembership, savedMembership, type Membership } from '../network/membership.ts';
export { startNetwork, type Network } from './network.ts';
