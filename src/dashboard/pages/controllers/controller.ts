import type { Output } from '../../../api/contract/routes.ts';

export type Controller = Output<'getController'>;
