import * as z from 'zod';

/** Each is a person's name, a group's, or `everyone`. */
export const granteeNamesSchema = z.array(z.string().min(1).max(200)).max(100);
